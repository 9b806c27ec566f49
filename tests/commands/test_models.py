"""Each format of weights, written here as its framework writes it, against a forward pass in NumPy."""

import json
import os
import pickle
import tomllib
import zipfile
from collections import OrderedDict
from pathlib import Path

import model_files as m
import numpy as np
import pytest
from conftest import ROOT, catena, figures
from model_files import assert_close, expected, layer, outputs, refusal, write

FASHION = Path("/usr/share/datasets/fashion-mnist")
CHANNELS_LAST = m.IMAGES.transpose(0, 2, 3, 1)


@pytest.fixture
def arch():
    return ["--arch", write("arch.toml", m.ARCH)]


@pytest.mark.parametrize("prefix", ["", "predictor/"])
def test_chainer_weights_need_no_extension(arch, prefix):
    assert_close(outputs(m.write_npz("model", m.chainer_arrays(prefix)), *arch), expected(2e-5))


def test_a_chainer_snapshot_gives_its_model(arch):
    rest = {"updater/optimizer:main/predictor/fc/W/m": m.MATRIX, "extensions/LogReport/_log": "[]", "x": None}
    assert_close(
        outputs(m.write_npz("s", m.chainer_arrays("updater/model:main/predictor/") | rest), *arch), expected(2e-5)
    )


def test_only_chainer_rounds_a_max_pool_up():
    arch = write("a.toml", 'input = [2, 7, 7]\nlayers = [{op = "conv", weights = "c"}, {op = "max_pool", size = 2}]')
    convolved = m.conv(m.IMAGES, m.FILTERS)
    covered = np.pad(convolved, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=-np.inf)
    assert_close(outputs(m.write_npz("c", {"c/W": m.FILTERS}), "--arch", arch), m.max_pool(covered))
    assert_close(outputs(m.write_pickle("p", {"c.weight": m.FILTERS}), "--arch", arch), m.max_pool(convolved))


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_paddle_weights_of_every_protocol(arch, protocol):
    arrays = OrderedDict(m.paddle_arrays() | {"fc.bias": m.BIAS.astype(">f8")})
    assert_close(outputs(m.write_pickle("model", arrays, protocol), *arch), expected(1e-5))


def test_paddle_weights_from_either_numpy(arch):
    data = pickle.dumps(m.paddle_arrays(), 2).replace(b"numpy._core", b"numpy.core")
    for module in b"numpy.core", b"numpy._core":
        Path("model").write_bytes(data.replace(b"numpy.core", module))
        assert_close(outputs("model", *arch), expected(1e-5))


@pytest.mark.parametrize("form", ["whole", "json", "toml", "renumbered json", "quoted json"])
def test_keras_2_flattens_with_channels_last(arch, form):
    model = m.sequential(*m.keras_layers())
    file = m.write_h5("model", m.keras_arrays(), model if form == "whole" else None)
    text = json.dumps(model).replace('"fc"', '"dense_7"' if "renumbered" in form else '"fc"')
    options = {"whole": [], "toml": arch}.get(form)
    if options is None:
        options = ["--arch", write("a", json.dumps(text) if "quoted" in form else text)]
    assert_close(outputs(file, *options), expected(1e-3, channels_last=True))


def test_keras_3_finds_weights_by_class_and_not_by_name(arch):
    with m.open_h5("model.weights.h5") as file:
        for group, (name, tensors) in zip(
            ["conv2d", "batch_normalization", "dense"], m.keras_arrays().items(), strict=True
        ):
            for index, array in enumerate(tensors.values()):
                file[f"layers/sequential/layers/{group}/vars/{index}"] = array
            file[f"layers/sequential/layers/{group}/vars"].attrs["name"] = name
        file["optimizer/vars/0"] = 1
    with zipfile.ZipFile("model", "w") as archive:
        archive.writestr("config.json", json.dumps(m.sequential(m.sequential(*m.keras_layers()))))
        archive.write("model.weights.h5")
    assert_close(outputs("model"), expected(1e-3, channels_last=True))
    assert_close(outputs("model.weights.h5", *arch), expected(1e-3, channels_last=True))


@pytest.mark.parametrize(("suffix", "flipped"), [(":0", False), ("", True)])
def test_keras_1_shows_its_backend_in_the_names_and_its_ordering_in_the_shapes(arch, suffix, flipped):
    layers = m.keras_arrays() | {"conv": {"W": m.FILTERS, "b": m.FILTER_BIAS}}
    file = m.write_h5("model", layers, backend=None, path="{layer}_{tensor}" + suffix)
    assert_close(outputs(file, *arch), expected(1e-3, flipped=flipped))


def test_weights_from_theano_do_not_say_how_they_were_flattened(arch):
    file = m.write_h5("model", m.keras_arrays(), backend="theano")
    assert "--flatten" in refusal(file, *arch)
    assert_close(outputs(file, *arch, "--flatten", "chw"), expected(1e-3, flipped=True))


def keras_1_folder(suffix, arrange=lambda array: array):
    names = {"kernel": "W", "bias": "b", "moving_mean": "running_mean", "moving_variance": "running_std"}
    arrays = {
        f"{key}_{names.get(tensor, tensor)}{suffix}": arrange(array)
        for key, tensors in m.keras_arrays().items()
        for tensor, array in tensors.items()
    }
    return m.write_folder("folder", arrays)


def test_shapes_and_names_settle_how_a_folder_is_read(arch):
    assert_close(outputs(keras_1_folder("_z"), *arch), expected(1e-3, channels_last=True))


def test_a_folder_without_a_sign_of_tensorflow_asks_about_theano(arch):
    assert "--theano or --no-theano" in refusal(keras_1_folder(""), *arch)
    assert_close(outputs("folder", *arch, "--no-theano"), expected(1e-3, channels_last=True))
    assert_close(outputs("folder", *arch, "--theano"), expected(1e-3, channels_last=True, flipped=True))


def test_a_folder_that_fits_two_orders_of_axes_names_both(arch):
    message = refusal(keras_1_folder("_z", np.transpose), *arch)
    assert [line.split()[1] for line in message.splitlines()[1:]] == ["keras-reversed", "chainer"]
    assert_close(outputs("folder", *arch, "--axes", "keras-reversed"), expected(1e-3, channels_last=True))
    write("arch.toml", 'axes = "keras-reversed"\n' + m.ARCH)
    assert_close(outputs("folder", *arch), expected(1e-3, channels_last=True))


def test_a_functional_model_with_a_shared_layer_and_operations():
    filters = m.RANDOM.normal(size=(3, 3, 2, 1)).astype("f4")
    model = m.functional(
        "join",
        (m.keras_layers()[0], []),
        (
            layer("DepthwiseConv2D", "d", kernel_size=3, padding="same", use_bias=False),
            [[["images", 0, 0]], [["d", 0, 0]]],
        ),
        (layer("TFOpLambda", "sum", function="__operators__.add"), [["d", 1, 0, {"y": ["images", 0, 0]}]]),
        (
            layer("TFOpLambda", "from", function="math.subtract"),
            [["_CONSTANT_VALUE", -1, [1, 2], {"y": ["sum", 0, 0]}]],
        ),
        (layer("Concatenate", "join", axis=-1), [[["from", 0, 0, {}], ["d", 0, 0, {}]]]),
    )
    dense = filters.transpose(2, 3, 0, 1) * np.eye(2)[:, :, None, None]
    once = m.conv(m.IMAGES, dense, pad=(1, 1))
    wanted = np.concatenate([np.reshape([1, 2], (2, 1, 1)) - (m.conv(once, dense, pad=(1, 1)) + m.IMAGES), once], 1)
    file = m.write_h5("model", {"d": {"depthwise_kernel": filters}}, model)
    assert_close(outputs(file, images=CHANNELS_LAST), wanted.transpose(0, 2, 3, 1))


def test_keras_3_gives_a_join_its_tensors_as_one_list():
    def call(*arguments):
        return [{"args": arguments, "kwargs": {}}]

    def tensor(name):
        return {"class_name": "__keras_tensor__", "config": {"keras_history": [name, 0, 0]}}

    model = m.functional(
        "sum",
        (layer("InputLayer", "images", batch_shape=[None, 7, 7, 2]), []),
        (layer("Dense", "mix", units=2, use_bias=False), call(tensor("images"))),
        (layer("Add", "sum"), call([tensor("mix"), tensor("images")])),
    )
    file = m.write_h5("model", {"mix": {"kernel": m.MATRIX[:2, :2]}}, model)
    assert_close(outputs(file, images=CHANNELS_LAST), CHANNELS_LAST @ m.MATRIX[:2, :2] + CHANNELS_LAST)


@pytest.mark.parametrize(("backend", "pad", "step"), [("tensorflow", (0, 1), 1), ("theano", (1, 0), -1)])
def test_each_backend_has_its_own_same_padding(backend, pad, step):
    first = {"batch_input_shape": [None, 2, 6, 6], "data_format": "channels_first"}
    model = m.sequential(layer("Conv2D", "conv", filters=5, kernel_size=3, strides=2, padding="same", **first))
    file = m.write_h5("model", {"conv": m.keras_arrays()["conv"]}, model, backend)
    images = m.IMAGES[..., :6, :6]
    assert_close(outputs(file, images=images), m.conv(images, m.FILTERS[..., ::step, ::step], m.FILTER_BIAS, 2, pad))


BRANCHES = """input = [2, 7, 7]
layers = [
  { op = "conv", weights = "c", pad = [1, 1, 0, 0], stride = 2, binary = true },
  { op = "leaky_relu", slope = 0.5, name = "../left" },
  { op = "relu6", from = "c" },
  { op = "multiply", from = "../left" },
  { op = "concat", from = ["c", "multiply_1"] },
  { op = "pad", pad = [1, 0], value = 2 },
  { op = "global_avg_pool" },
  { op = "reshape", shape = [2, -1] },
  { op = "transpose", axes = [0, 2, 1] },
  { op = "log_softmax", axis = -1 },
]
"""


def test_branches_and_their_export_stay_inside_the_folder():
    c = m.conv(m.IMAGES, np.sign(m.FILTERS), stride=2, pad=(1, 0))
    x = np.concatenate([c, np.clip(c, 0, 6) * np.maximum(c, c / 2)], 1)
    x = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 0)], constant_values=2).mean((2, 3)).reshape(3, 2, 5).transpose(0, 2, 1)
    model = [m.write_npz("model", {"../c/W": m.FILTERS}), "--arch", write("a", BRANCHES)]
    found = outputs(*model)
    assert_close(found, x - np.log(np.exp(x).sum(-1, keepdims=True)))
    write("a", BRANCHES.replace('"c"', '"../c"'))
    before = set(os.listdir())
    assert catena("inspect", *model, "--export", "out").returncode == 0
    assert set(os.listdir()) - before == {"out"}
    assert sorted(os.listdir("out")) == ["architecture.toml", "c_weight.npy"]
    np.testing.assert_array_equal(outputs("out"), found)


def test_an_export_replaces_nothing(arch):
    m.write_folder("out", {"mine": m.BIAS})
    done = catena("inspect", m.write_npz("model", m.chainer_arrays()), *arch, "--export", "out")
    assert (done.returncode, os.listdir("out")) == (2, ["mine.npy"])
    assert "out is there already" in done.stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("max_pool", "Max-Pool").replace("relu", "ReLU").encode(),
    ],
)
def test_an_architecture_as_an_editor_saves_it(save):
    Path("a").write_bytes(save(m.ARCH))
    assert_close(outputs(m.write_npz("model", m.chainer_arrays()), "--arch", "a"), expected(2e-5))


def test_inspect_lists_layers_shapes_and_work(arch):
    lines = catena("inspect", m.write_npz("model", m.chainer_arrays()), *arch).stdout.splitlines()
    assert ["conv", "conv", "1×5×5×5", "5×2×3×3", "2,250"] in [line.split() for line in lines]
    assert lines[-1] == "189 weights, 2,330 multiply-adds"


def test_a_draft_is_toml_whatever_the_names():
    arrays = {name.replace("fc", 'f"c\n]'): array for name, array in m.chainer_arrays().items()}
    draft = tomllib.loads(catena("inspect", m.write_npz("model", arrays)).stdout)
    layers = [(one["op"], one["weights"]) for one in draft["layers"] if "weights" in one]
    assert layers == [("conv", "conv"), ("batch_norm", "norm"), ("linear", 'f"c\n]')]
    assert draft["input"][0] == 2


def test_inspect_gives_the_range_of_an_array():
    np.save("array.npy", np.array([[1.5, np.nan, -2]], ">f8"))
    words = " ".join(catena("inspect", "array.npy").stdout.split())
    assert words.endswith("shape 1×3 type float64 range -2 to 1.5 mean -0.25 NaN 1")


def test_inspect_draws_the_regions_of_a_source():
    done = catena("inspect", ROOT / "examples/imax/axpy.c", "-DUNUSED=1")
    assert done.returncode == 0, done.stderr
    assert "axpy" in done.stdout


@pytest.mark.skipif(not FASHION.is_dir(), reason="the package dataset-fashion-mnist is not installed")
def test_the_example_has_the_accuracy_that_chainer_measured():
    model = ROOT / "examples/networks/fashion"
    data = ["--input", FASHION / "t10k-images-idx3-ubyte.gz", "--labels", FASHION / "t10k-labels-idx1-ubyte.gz"]
    found = figures("run", f"{model}.npz", "--arch", f"{model}.toml", *data, "--limit", 1000)
    assert found["accuracy"] == pytest.approx(0.893, abs=1.1e-3)
