"""The commands that the manual shows."""

import re
import shutil
import zipfile
from pathlib import Path

import model_files as m
import numpy as np
import pytest
from conftest import ROOT, build, run
from onnx_models import Model

PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FASHION = Path("/usr/share/datasets/fashion-mnist")


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.fixture(autouse=True)
def examples(in_scratch_folder):
    Path("examples").symlink_to(ROOT / "examples")


@pytest.fixture
def readers_files():
    """What the manual takes its reader to have."""
    np.save("x", np.ones((1, 2, 12, 12), "f4"))
    np.save("w", np.ones((4, 2, 3, 3), "f4"))
    np.save("images", np.ones((3, 2, 12, 12), "f4"))
    np.save("labels", [0, 1, 2])
    model = Model("n", 2, 12, 12)
    model("Flatten", model("Conv", "x", np.ones((4, 2, 3, 3)), name="conv2"))
    model.save("model.onnx")
    m.write_npz("model.npz", m.chainer_arrays())
    m.write_h5("model.h5", m.keras_arrays(), m.sequential(*m.keras_layers()))
    with zipfile.ZipFile("model.keras", "w") as archive:
        archive.write(
            m.write("config.json", m.sequential(m.keras_layers()[0], m.layer("Dense", "fc", units=2, use_bias=False)))
        )
        with m.open_h5("model.weights.h5") as weights:
            weights["layers/dense/vars/0"] = np.ones((2, 2), "f4")
        archive.write("model.weights.h5")
    m.write("resnet50.csv", "Layer,M,N,K\nfc,8,100,200")
    m.write("Makefile-zynq.emax6+dma", "prog: prog.c\n\tgcc -DEMAX6 prog.c -o prog\n")
    shutil.copy(ROOT / "examples/imax/conv3x3.c", "conv.c")
    Path("t10k-images-idx3-ubyte.gz").symlink_to(FASHION / "t10k-images-idx3-ubyte.gz")
    build((ROOT / "examples/tutorial/smooth.c").read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if any("catena " in block for block in blocks(page, "sh"))])
def test_the_commands_of_a_page_succeed(page, readers_files):
    done = run("sh", "-ec", "".join(block for block in blocks(page, "sh") if "bench/" not in block))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", ["tutorial.md", "traces.md"])
def test_a_session_prints_what_it_shows(page):
    sessions = blocks(page, "console")
    assert len(sessions) >= 3
    for session in sessions:
        command, *shown = session.removeprefix("$ ").splitlines()
        printed = run("sh", "-c", f"({command}) 2>&1").stdout.splitlines()
        assert [line for line in shown if line not in printed] == [], command


def test_every_link_leads_to_a_file_and_a_heading():
    for name, text in PAGES.items():
        folder = ROOT if name == "README.md" else ROOT / "docs"
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = folder / (file or name)
            assert target.exists(), f"{name}: {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings], name
