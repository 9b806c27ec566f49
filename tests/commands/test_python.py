"""The Python package, against NumPy and the command line."""

import ast
import json
import os
import pickle
import re
import signal
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, figures

catena = pytest.importorskip("catena", reason="the package is built where the tests' Python has nanobind")
MODEL = ROOT / "examples" / "networks" / "fashion.npz"
ARCH = MODEL.with_suffix(".toml")


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def test_a_convolution_gives_what_the_command_does():
    x, w, bias = random(2, 6, 17, 15), random(4, 3, 3, 2), random(4)
    machine = catena.Machine("imax2-vu440", chips=2, link={"lanes": 3})
    result = catena.conv2d(x, w, bias, stride=(2, 1), pad=1, groups=2, relu=True, machine=machine, check="cpu")
    for name, array in {"x": x, "w": w, "b": bias}.items():
        np.save(name, array)
    Path("m.toml").write_text(machine.to_toml())
    words = "conv --input x.npy --weights w.npy --bias b.npy --stride 2,1 --pad 1 --groups 2 --relu --machine m.toml"
    command = figures(*words.split(), "--output", "y.npy")
    np.testing.assert_array_equal(result.output, np.load("y.npy"))
    assert result.keys() == command.keys()
    assert result.cycles == command["cycles"]
    assert result.checks.cpu.max_error == command["checks"]["cpu"]["max_error"]
    assert f"{result.cycles.total:,}" in str(result)


@pytest.mark.parametrize("a", [random(9, 7), random(7, 9).T, np.arange(14).reshape(2, 7), [1.0] * 7])
def test_a_product_takes_whatever_numpy_does(a):
    b = random(7, 5)
    np.testing.assert_allclose(catena.matmul(a, b).output, np.asarray(a) @ b, atol=1e-4)


def test_dense_float32_is_not_copied():
    a, b = random(1000, 1000), random(1000)
    a.flags.writeable = False
    tracemalloc.start()
    catena.matmul(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 10


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: catena.matmul(random(2, 3), random(4, 5)), r"a \(2×3\) has 3 columns, but b \(4×5\) has 4 rows"),
        (lambda: catena.matmul(random(0, 3), random(3, 5)), "0×3"),
        (lambda: catena.conv2d(random(4, 4), random(2, 2), groups=0), "groups"),
        (lambda: catena.conv2d(random(4, 4), random(2, 2), pad=-1), "pad"),
        (lambda: catena.conv2d(random(4, 4), random(2, 2), check="gpu"), "cpu and cudnn, not 'gpu'"),
        (lambda: catena.Machine(chips=9), "chips must be from 1 to 8"),
        (lambda: catena.load("missing.onnx"), "missing.onnx: No such file"),
        (lambda: catena.load(MODEL, arch=ARCH).run(random(3, 5)), "x holds 3×5"),
    ],
)
def test_bad_input_raises_the_library_s_message(call, cause):
    with pytest.raises(catena.Error, match=cause):
        call()


def test_a_failed_cross_check_raises_and_keeps_the_result():
    with pytest.raises(catena.CheckError, match="cgra and cpu disagree") as caught:
        catena.matmul(random(30, 900), random(900, 30), check="cpu", tolerance=0)
    assert caught.value.result.output.shape == (30, 30)


def test_machines_and_results_are_plain_values():
    machine = catena.Machine("imax3", host={"warm": {"exec": 1.5}}).replace(chips=2)
    assert (machine.name, machine.chips, machine.lmm_kib, machine.host.warm.exec) == ("imax3", 2, 512, 1.5)
    assert pickle.loads(pickle.dumps(machine)) == machine != catena.Machine("imax3")
    result = catena.matmul(random(3, 4), random(4, 2), machine=machine)
    copy = pickle.loads(pickle.dumps(result))
    assert json.loads(json.dumps(result)) == copy
    assert (str(copy), copy.output.tolist()) == (str(result), result.output.tolist())


def test_a_network_gives_what_the_command_does():
    images = np.random.default_rng(1).integers(0, 256, (5, 28, 28), np.uint8)
    np.save("x", images)
    command = figures("run", MODEL, "--arch", ARCH, "--input", "x.npy", "--output", "y.npy")
    labels = np.load("y.npy").argmax(1)
    labels[0] = (labels[0] + 1) % 10
    model = catena.load(MODEL, arch=ARCH)
    result = model.run(images, labels)
    np.testing.assert_array_equal(result.output, np.load("y.npy"))
    assert (result.accuracy, result.cycles) == (0.8, command["cycles"])
    np.testing.assert_allclose(model.run(images / 255).output, result.output, atol=1e-4)
    assert model.run(images, machine=catena.Machine(chips=4), timing_only=True).machine.chips == 4


def test_pandas_takes_the_layers():
    result = catena.load(MODEL, arch=ARCH).run()
    frame = pytest.importorskip("pandas").json_normalize(result.layers)
    assert frame["cycles.total"].sum() == result.cycles.total


def test_a_notebook_gets_the_report_page_in_a_frame():
    for result in (catena.conv2d(random(3, 9, 9), random(4, 3, 3, 3)), catena.load(MODEL, arch=ARCH).run()):
        assert f"{result.cycles.total:,}" in result.html()
        assert re.fullmatch(r'<iframe [^<>]*srcdoc="&lt;!doctype html[^<>"]*"></iframe>', result._repr_html_(), re.I)


def test_threads_share_a_machine_and_a_model():
    model, x = catena.load(MODEL, arch=ARCH), random(3, 1, 28, 28)

    def work(n):
        return catena.matmul(np.full((n, 9), 2), np.ones(9)).output.tolist(), model.run(x).output.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1, 13))) == [([18] * n, model.run(x).output.tolist()) for n in range(1, 13)]


@pytest.mark.parametrize("threads", [1, 2])
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(threads):
    """The convolution would take minutes."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    x, w = np.zeros((1, 64, 800, 800), np.float32), np.zeros((512, 64, 127, 127), np.float32)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        catena.conv2d(x, w, threads=threads, timing_only=True)
    assert time.monotonic() - start < 50
    assert catena.matmul([2], [3]).output == 6


def scale_program(length):
    p = catena.ProgramBuilder("scale", outer_loop=False)
    x, y = p.argument("x"), p.argument("y")
    value = p.exe("FMA", 0.5, p.mop("LDWR", x, increment=True, top=x, length=length), 3.0)
    p.mop("OP_STWR", y, data=value, increment=True, top=y, length=8)
    return p.build(), x, y


def test_a_program_of_one_s_own_computes_in_place():
    program, x, y = scale_program(8)
    given, scaled = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
    device = catena.Device()
    device.launch(program, {x: device.map(given), y: device.map(scaled)}, inner=8)
    device.drain()
    assert scaled.tolist() == (0.5 + given * 3).tolist()
    result = device.finish()
    assert (result.launches, result.bytes, result.hazards) == (1, {"loaded": 32, "drained": 32}, [])
    assert "FMA" in str(program)


def test_a_mistake_in_a_program_names_its_line():
    program, x, y = scale_program(4)
    device = catena.Device()
    device.launch(program, {x: device.map(np.ones(8, np.float32)), y: device.map(np.ones(8, np.float32))}, inner=8)
    device.drain()
    with pytest.raises(catena.CheckError, match=r"test_python.py:\d+: row 0") as caught:
        device.finish()
    assert caught.value.result.hazards[0].check == "stray-load"


def test_the_builder_refuses_what_is_not_its_own():
    program, x, _ = scale_program(8)
    p = catena.ProgramBuilder("other")
    with pytest.raises(catena.Error, match="belongs to another program, scale"):
        p.exe("ADD", x, 1)
    with pytest.raises(catena.Error, match="'MUL' is none of .*FML"):
        p.exe("MUL")
    with pytest.raises(catena.Error, match="not one of its arguments"):
        catena.Device().launch(program, {p.argument("z"): 0})


def test_the_stub_has_the_module_s_names():
    def public(thing):
        return {name for name in vars(thing) if not name.startswith("_")}

    def declared(body):
        return {node.name: node for node in body if not getattr(node, "name", "_").startswith("_")}

    stub = declared(ast.parse(Path(catena.__file__).with_name("_core.pyi").read_text()).body)
    assert stub.keys() == public(catena._core)
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert declared(node.body).keys() == public(getattr(catena._core, name))


def test_the_manual_s_examples_run():
    os.symlink(ROOT / "examples", "examples")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)
    scope = {}
    exec("\n".join(blocks), scope)
    assert scope["doubled"].tolist() == [0, 2, 4, 6, 8, 10, 12, 14]
