"""Files that are foreign, damaged, mismatched or hostile: each gets a message that names the place and the cause."""

import os
import pickle
import struct
import zipfile
from pathlib import Path

import model_files as m
import numpy as np
import pytest
from conftest import CATENA, run
from model_files import layer, refusal, write


def capped(*arguments):
    """With 1 GiB of memory and a second of processor time."""
    done = run("prlimit", f"--as={1 << 30}", "--cpu=1", CATENA, "inspect", *arguments)
    assert done.returncode == 2, done.stderr
    return done.stderr


def write_zip(members):
    with zipfile.ZipFile("model", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return "model"


def chainer():
    return m.write_npz("model", m.chainer_arrays())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"hello", "Catena reads ONNX, Keras"),
        (b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.", "torch.onnx.export("),
        (struct.pack("<Q", 640) + b'{"w":{}}', "torch.onnx.export("),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b'{"class_name": "Sequential"}', "--arch"),
        (pickle.dumps([1, 2]), "not of a dictionary"),
    ],
)
def test_a_foreign_file_is_told_by_its_content(content, cause):
    Path("model.h5").write_bytes(content)
    message = refusal("model.h5")
    assert message.startswith("catena: model.h5: ")
    assert cause in message


def test_a_pytorch_archive_gets_the_line_that_exports_it():
    assert "torch.onnx.export(" in refusal(write_zip({"model/data.pkl": b""}))


@pytest.mark.parametrize(
    "save", [chainer, lambda: m.write_pickle("model", m.paddle_arrays()), lambda: m.write_h5("model", m.keras_arrays())]
)
def test_a_file_that_is_cut_off(save):
    whole = Path(save()).read_bytes()
    for length in 5, len(whole) // 2, len(whole) - 1:
        Path("model").write_bytes(whole[:length])
        assert "cut off" in refusal("model")


def test_a_changed_bit_in_an_archive():
    np.savez("model.npz", **m.chainer_arrays())
    Path("model.npz").write_bytes(Path("model.npz").read_bytes().replace(m.BIAS.tobytes(), (-m.BIAS).tobytes()))
    assert "'fc/b.npy' is damaged" in refusal("model.npz")


def test_weights_alone_are_listed_with_the_way_out():
    message = refusal(chainer())
    assert "conv/W 5×2×3×3" in message
    assert "catena inspect model" in message


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"fc"', '"fc2"', "a.toml:7: the weights have no layer 'fc2'\n  their layers are conv, fc, norm"),
        ("[2, 7, 7]", "[3, 7, 7]", "a.toml:3: layer 'conv' (conv): its weights (5×2×3×3) expect 2 channels"),
        (", ceil = false", "", "a.toml:7: layer 'fc' (linear): its weights take 20 inputs"),
        ('{ op = "batch_norm", weights = "norm" },', "", "no layer uses the weights of 'norm'"),
        ('"relu" }', '"gelu" }, { op = "lstm" }', "no op 'gelu', 'lstm'"),
        ('"conv" }', '"conv", padding = 1 }', "a.toml:3: it has the unknown key `padding`"),
        ("size = 2", 'size = "2"', "a.toml:6: `size` should be a whole number"),
        ("size = 2", "size = 2e70", "a.toml:6: `size` should be a whole number"),
        ("size = 2", "size = 2, from = 'later'", "no layer before this one"),
        ("size = 2", "size = 2, from = 'conv'", "no layer takes the output of 'relu_1'"),
        ('"relu" }', '"relu"', "a.toml:5: it is not valid TOML"),
        ('"linear"', '"conv"', "expected filters of 4 axes and perhaps a bias, but 'fc' has fc/W 4×20"),
        ("input =", "Input =", "unknown key `Input`"),
    ],
)
def test_an_architecture_that_does_not_fit(old, new, cause):
    assert cause in refusal(chainer(), "--arch", write("a.toml", m.ARCH.replace(old, new)))


def test_a_missing_tensor():
    arrays = m.chainer_arrays()
    del arrays["norm/beta"]
    assert "a shift, a mean and a variance, but 'norm' has" in refusal(
        m.write_npz("model", arrays), "--arch", write("a", m.ARCH)
    )
    layers = m.keras_arrays() | {"fc": {"kernel": m.MATRIX.T}}
    message = refusal(m.write_h5("model", layers, m.sequential(*m.keras_layers())))
    assert "model: layer 'fc' (Dense): expected the tensors kernel, bias" in message


def test_keras_weights_of_another_shape():
    layers = m.keras_arrays() | {"conv": {"kernel": np.zeros((3, 3, 2, 6)), "bias": np.zeros(6)}}
    message = refusal(m.write_h5("model", layers, m.sequential(*m.keras_layers())))
    assert "layer 'conv' (Conv2D): expected weights of 3×3×2×5 for an input of 1×7×7×2, but they are 3×3×2×6" in message


def test_an_architecture_in_utf_16():
    Path("a").write_text(m.ARCH, "utf-16")
    assert "save it as UTF-8" in refusal(chainer(), "--arch", "a")


def test_unknown_layers_are_named_at_once():
    more = [
        layer("Lambda", "code", function="4wEAAAA="),
        layer("LSTM", "memory"),
        layer("Dense", "d", activation="elu"),
    ]
    message = refusal(chainer(), "--arch", write("a", m.sequential(*m.keras_layers(), m.sequential(*more))))
    assert "LSTM ('memory'), Lambda ('code'), the activation elu ('d')" in message


def test_a_pickle_runs_nothing():
    class Folder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    assert "posix.mkdir" in refusal(m.write_pickle("model", {"w": Folder()}))
    assert not Path("made").exists()
    assert "has the type" in refusal(m.write_pickle("model", {"w": np.array([{}])})).replace("have", "has")


@pytest.mark.parametrize("name", ["fc/W.npy", "architecture.toml"])
def test_a_link_out_of_the_folder(name):
    write(Path(m.write_folder("folder", m.chainer_arrays()), "architecture.toml"), m.ARCH)
    Path("folder", name).rename("outside")
    Path("folder", name).symlink_to(Path("outside").absolute())
    assert f"{name}: it lies outside" in refusal("folder")


@pytest.mark.parametrize("cause", ["external link", "external storage", "virtual", "plug-in", "limit", "nested"])
def test_hdf5_that_reaches_out_or_has_no_end(cause):
    h5py = pytest.importorskip("h5py")
    other = m.write_h5("other.h5", m.keras_arrays())
    with m.open_h5(m.write_h5("model", m.keras_arrays()), "a") as file:
        group = file["fc/fc"]
        del group["bias:0"]
        if cause == "external link":
            group["bias:0"] = h5py.ExternalLink(other, "fc/fc/bias:0")
        elif cause == "external storage":
            group.create_dataset("bias:0", (4,), "f4", external=[(other, 0, 16)])
        elif cause == "virtual":
            layout = h5py.VirtualLayout((4,), "f4")
            layout[:] = h5py.VirtualSource(other, "fc/fc/bias:0", (4,))
            group.create_virtual_dataset("bias:0", layout)
        elif cause == "plug-in":
            group.create_dataset("bias:0", data=m.BIAS, compression="lzf")
        elif cause == "limit":
            group.create_dataset("bias:0", (1 << 31,), "f4", chunks=(16,))
        else:
            group["bias:0"] = group
    assert cause in capped("model")


def test_an_archive_that_expands_without_end():
    data = Path(write_zip({"fc/W.npy": bytes(1000)})).read_bytes()
    Path("model").write_bytes(data.replace(struct.pack("<I", 1000), struct.pack("<I", 4_000_000_000)))
    assert "would expand to more than" in capped("model")
    Path("model").write_bytes(data.replace(struct.pack("<I", 1000), struct.pack("<I", 10)))
    assert "is damaged" in capped("model")


def test_a_header_that_claims_terabytes():
    with open("header", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 40,)})
    assert "the limit is" in capped(write_zip({"fc/W.npy": Path("header").read_bytes()}))
    Path("model").write_bytes(b"\x80\x04\x8e" + struct.pack("<Q", 1 << 62))
    assert "cut off" in capped("model")


def test_pickles_without_end():
    loop = {}
    loop["again"] = loop
    assert "nested" in capped(m.write_pickle("model", loop))
    wide = []
    for _ in range(12):
        wide = [wide] * 50
    assert "would expand" in capped(m.write_pickle("model", {"w": wide}))
    Path("model").write_bytes(b"\x80\x04)" + b"\x85" * 3_000_000 + b".")
    assert "steps" in capped("model")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a":' + "[" * 1_000_000, "nested"),
        ("layers = " + "[" * 1_000_000, "nested"),
        ("a." * 1_000_000 + "a = 1", "dots"),
    ],
    ids=["json", "toml", "toml keys"],
)
def test_architectures_that_are_nested_deeply(text, cause):
    assert cause in capped(chainer(), "--arch", write("a", text))


def test_keras_models_without_end():
    start = m.keras_layers()[0]
    cycle = m.functional("b", (start, []), (layer("ReLU", "a"), [[["b", 0, 0]]]), (layer("ReLU", "b"), [[["a", 0, 0]]]))
    assert "cycle" in capped(m.write_h5("model", {"none": {}}, cycle))
    model = layer("Dropout", "model")
    for _ in range(12):
        calls = [[["images", 0, 0]], *([["model", call + (model["class_name"] != "Dropout"), 0]] for call in range(9))]
        model = m.functional("end", (start, []), (model, calls), (layer("Dropout", "end"), [[["model", 9, 0]]]))
    assert "more than 100,000 layers" in capped(m.write_h5("model", {"none": {}}, model))
