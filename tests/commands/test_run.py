"""`catena run` on whole networks. Where there is a GPU, every run here is also checked by cuDNN."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import catena, figures
from numpy.lib.stride_tricks import sliding_window_view
from onnx_models import Model

DATA = Path(os.environ.get("CATENA_TEST_DATA", "/nonexistent")) / "data"
random = np.random.default_rng(5)


def values(*shape):
    return random.standard_normal(shape).astype("f4")


def outputs(model, x, *options):
    np.save("x.npy", x)
    report = figures("run", model.save(), "--input", "x.npy", "--output", "y.npy", *options)
    return np.load("y.npy"), report


def placed(report):
    return [(layer["op"], layer["on"]) for layer in report["layers"]]


def close(got, expected):
    return got.shape == expected.shape and np.abs(got - expected).max() <= 1e-5 * np.abs(expected).max()


def windows(x, size, stride=1, pad=(0, 0), fill=0.0):
    padded = np.pad(x.astype("f8"), [(0, 0), (0, 0), pad, pad], constant_values=fill)
    return sliding_window_view(padded, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]


def conv(x, w, stride=1, pad=(0, 0)):
    return np.einsum("nchwij,ocij->nohw", windows(x, w.shape[2], stride, pad), w)


def sign(x):
    return np.where(x < 0, -1.0, 1.0)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def batch_norm(channels):
    """The four tensors, and the function."""
    scale, shift, mean, variance = values(channels), values(channels), values(channels), 0.5 + values(channels) ** 2
    return (scale, shift, mean, variance), lambda x: (
        (np.moveaxis(x, 1, -1) - mean) / np.sqrt(variance + 1e-5) * scale + shift
    ).transpose(0, -1, *range(1, x.ndim - 1))


def residual_network():
    w1, w2, w3, b3 = values(8, 3, 3, 3), values(8, 8, 3, 3), values(8, 5), values(5)
    tensors, normalise = batch_norm(8)
    m = Model("n", 3, 12, 10)
    stem = m("Conv", m("Pad", "x", [0, 0, 0, 0, 0, 0, 1, 1]), w1, strides=[2, 2])
    stem = m("Relu", m("MaxPool", m("BatchNormalization", stem, *tensors), kernel_shape=[2, 2]))
    joined = m("Relu", m("Add", m("Conv", stem, w2, pads=[1, 1, 1, 1]), stem))
    m("Sigmoid", m("Add", m("MatMul", m("Flatten", m("GlobalAveragePool", joined)), w3 / 100), b3))

    def function(x):
        first = np.maximum(windows(normalise(conv(x, w1, 2, (0, 1))), 2).max((4, 5)), 0)
        return sigmoid(np.maximum(conv(first, w2, pad=(1, 1)) + first, 0).mean((2, 3)) @ w3 / 100 + b3)

    return m, function


def test_a_residual_network_is_folded_and_fused_and_gives_its_definition():
    model, function = residual_network()
    x = values(7, 3, 12, 10)
    y, report = outputs(model, x, "--batch", 3)
    assert close(y, function(x))
    on_array = ["conv+relu", "max_pool", "conv", "add+relu", "avg_pool", "linear"]
    assert placed(report) == [(op, "array") for op in on_array] + [("sigmoid", "host")]
    assert report["macs"] == 7 * (8 * 27 * 6 * 5 + 8 * 72 * 5 * 4 + 40)
    assert report["cycles"]["total"] == sum(layer["cycles"]["total"] for layer in report["layers"])
    # For each of 35 outputs, 8 bytes at 8 a cycle and three operations.
    assert report["layers"][-1]["cycles"]["host"] == 35 * 4


def test_threads_change_neither_a_bit_nor_a_cycle_and_timing_only_no_cycle():
    model, x = residual_network()[0], values(41, 3, 12, 10)
    for batch in (4, 41):
        one, two = (outputs(model, x, "--batch", batch, "--threads", threads) for threads in (1, 2))
        assert one[0].tobytes() == two[0].tobytes()
        timed = figures("run", "model.onnx", "--input", "x.npy", "--batch", batch, "--timing-only")
        assert one[1]["cycles"] == two[1]["cycles"] == timed["cycles"]


def test_a_failed_check_names_the_first_layer_that_disagrees():
    m = Model(1, 64, 9, 9)
    m("Conv", m("Conv", m("Relu", "x"), values(64, 64, 3, 3), name="first"), values(8, 64, 3, 3), name="second")
    done = catena("run", m.save(), "--tolerance", 0, "--check", "cpu")
    assert done.returncode == 1
    assert "cgra and cpu first disagree in layer 'first' (conv)" in done.stderr


def test_the_cpu_can_compute_and_the_array_check():
    model, function = residual_network()
    x = values(2, 3, 12, 10)
    y, report = outputs(model, x, "--backend", "cpu", "--check", "cgra")
    assert close(y, function(x))
    assert 0 < report["checks"]["cgra"]["max_error"] < 1e-5
    assert "cycles" not in outputs(model, x, "--backend", "cpu")[1]


def test_a_channels_last_model_keeps_only_its_first_transpose():
    w1, w2, bias = values(4, 3, 3, 3), values(8 * 3 * 4, 6), values(4)
    m = Model("n", 5, 6, 3)
    last = m("Transpose", m("Conv", m("Transpose", "x", perm=[0, 3, 1, 2]), w1), perm=[0, 2, 3, 1])
    last = m("Relu", m("Add", last, bias))
    m("MatMul", m("Reshape", m("Concat", last, m("Tanh", last), axis=-1), [0, -1]), w2)
    x = values(3, 5, 6, 3)
    y, report = outputs(m, x)
    inner = np.maximum(conv(x.transpose(0, 3, 1, 2), w1).transpose(0, 2, 3, 1) + bias, 0)
    assert close(y, np.concatenate([inner, np.tanh(inner)], -1).reshape(3, -1) @ w2)
    assert [op for op, _ in placed(report)] == ["transpose", "conv+relu", "tanh", "concat", "linear"]


def test_signs_run_on_the_binary_kernel_between_thresholds():
    w1, w2, w3 = values(20, 70), values(70, 33), values(33, 4)
    (first, normalise1), (second, normalise2) = batch_norm(70), batch_norm(33)
    m = Model(1, 20)

    def signs(value, size=1.0):
        return m("BipolarQuant", value, size, domain="qonnx.custom_op.general")

    hidden = signs(m("BatchNormalization", m("MatMul", "x", w1), *first))
    hidden = signs(m("BatchNormalization", m("MatMul", hidden, signs(w2, 0.25)), *second))
    m("MatMul", hidden, signs(w3))
    x = values(9, 20)
    y, report = outputs(m, x)
    assert (y == sign(normalise2(sign(normalise1(x @ w1)) @ sign(w2) / 4)) @ sign(w3)).all()
    assert [op for op, _ in placed(report)] == ["linear", "sign", "binary_linear", "threshold", "binary_linear"]


CHANNEL = values(4, 1, 1)
PLANE = values(1, 1, 7, 6)
SHARED = values(1, 2, 7, 6)
OPERATORS = {
    "relu6": (lambda m: m("Clip", m("Mul", "x", 9.0), 0.0, 6.0), lambda x: np.clip(9 * x, 0, 6)),
    "clip": (lambda m: m("Clip", "x", -0.5, 1.0), lambda x: np.clip(x, -0.5, 1)),
    "leaky_relu": (lambda m: m("LeakyRelu", "x", alpha=0.3), lambda x: np.where(x < 0, 0.3 * x, x)),
    "silu": (lambda m: m("Mul", "x", m("Sigmoid", "x")), lambda x: x * sigmoid(x)),
    "hard_swish": (
        lambda m: m("Mul", m("HardSigmoid", "x", alpha=1 / 6), "x"),
        lambda x: x * np.clip(x + 3, 0, 6) / 6,
    ),
    "round": (lambda m: m("Round", m("Div", "x", 0.3)), lambda x: np.round(x / np.float32(0.3))),
    "sign": (lambda m: m("Sign", m("Round", "x")), lambda x: np.sign(np.round(x))),
    "softmax": (lambda m: m("Softmax", "x", axis=2), lambda x: np.exp(x) / np.exp(x).sum(2, keepdims=True)),
    "log_softmax": (lambda m: m("LogSoftmax", "x"), lambda x: x - np.log(np.exp(x).sum(3, keepdims=True))),
    "batch_norm": (lambda m: m("Sub", CHANNEL, "x"), lambda x: CHANNEL - x),
    "subtract": (lambda m: m("Sub", PLANE, "x"), lambda x: PLANE - x),
    "multiply": (lambda m: m("Mul", m("GlobalMaxPool", "x"), "x"), lambda x: x * x.max((2, 3), keepdims=True)),
    "concat": (
        lambda m: m("Concat", "x", SHARED, axis=1),
        lambda x: np.concatenate([x, SHARED.repeat(len(x), 0)], 1),
    ),
    "pad": (
        lambda m: m("Pad", m("Slice", "x", [1], [3], [1]), [0, 0, 2, 0, 0, 0, 1, 3], mode="reflect"),
        lambda x: np.pad(x[:, 1:3], [(0, 0), (0, 0), (2, 1), (0, 3)], "reflect"),
    ),
    "transpose": (lambda m: m("Transpose", "x", perm=[0, 3, 1, 2]), lambda x: x.transpose(0, 3, 1, 2)),
    "avg_pool": (
        lambda m: m("AveragePool", "x", kernel_shape=[3, 3], pads=[1, 1, 1, 1], strides=[2, 2]),
        lambda x: np.nanmean(windows(x, 3, 2, (1, 1), np.nan), (4, 5)),
    ),
    "max_pool": (
        lambda m: m("MaxPool", "x", kernel_shape=[2, 2], dilations=[2, 2], pads=[1, 1, 0, 0]),
        lambda x: windows(x, 3, 1, (1, 0), -np.inf)[..., ::2, ::2].max((4, 5)),
    ),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_keeps_the_images_of_a_batch_apart(name):
    build, function = OPERATORS[name]
    model, x = Model(1, 4, 7, 6), values(5, 4, 7, 6)
    build(model)
    y, report = outputs(model, x, "--batch", 3)
    assert close(y, function(x))
    assert report["layers"][-1]["op"] == name


@pytest.mark.parametrize("kind", ["Sigmoid", "Tanh", "HardSwish", "LeakyRelu", "Softmax"])
def test_a_nan_passes_through(kind):
    model = Model(1, 8)
    model(kind, "x")
    y, _ = outputs(
        model, np.array([[1, np.nan, 2, 3, 4, 5, 6, 7], [-200, 200, 0, 1, 2, 3, 4, 5]], "f4"), "--check", "cpu"
    )
    assert np.isnan(y[0, 1])
    assert np.isfinite(y[1]).all()


def test_a_gather_of_consecutive_indices_is_a_slice():
    """PyTorch exports a global pool with one."""
    m, x = Model(1, 6), values(3, 6)
    m("Gather", "x", [2, 3, 4], axis=1)
    assert close(outputs(m, x)[0], x[:, 2:5])


def test_a_model_that_fixes_its_batch_size_takes_any_number_of_images():
    w = values(6, 3)
    m = Model(4, 2, 3)
    m("MatMul", m("Reshape", "x", [4, 6]), w)
    x = values(10, 2, 3)
    assert close(outputs(m, x)[0], x.reshape(10, 6) @ w)


def test_open_sizes_come_from_the_data():
    w = values(2, 3, 1, 1)
    m = Model("n", 3, "h", "w")
    m("Conv", "x", w)
    x = values(2, 6, 5, 3)
    assert close(outputs(m, x)[0], conv(x.transpose(0, 3, 1, 2), w))
    assert "leaves sizes of its input open" in catena("run", "model.onnx").stderr


def test_unknown_operators_are_named_all_at_once():
    m = Model(1, 4)
    m("Erf", m("Mystery", m("Relu", m("Elu", "x", name="soft")), domain="com.example"))
    done = catena("run", m.save())
    assert done.returncode == 2
    assert all(word in done.stderr for word in ("model.onnx", "Elu (first in 'soft')", "Erf", "com.example.Mystery"))


def bad_weights(m):
    m("Conv", "x", values(2, 5, 3, 3), name="stem")


def cycle(m):
    m("Relu", m("Add", "x", "relu1"))


def bomb(m):
    m("Add", "x", m("ConstantOfShape", [60000, 60000]))


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (bad_weights, "node 'stem' (Conv): its weights (2×5×3×3) expect 5 channels, but its input (1×3×8×8) has 3"),
        (cycle, "it reads 'relu1', which nothing before it makes"),
        (bomb, "the limit is"),
    ],
)
def test_a_bad_model_is_refused_with_the_place_and_the_cause(build, words):
    m = Model(1, 3, 8, 8)
    build(m)
    done = catena("run", m.save(), "--output", "y.npy")
    assert (done.returncode, os.listdir()) == (2, ["model.onnx"])
    assert done.stderr.startswith("catena: model.onnx: ")
    assert words in done.stderr


def test_a_cut_off_model_is_refused():
    whole = Path(residual_network()[0].save()).read_bytes()
    for size in (3, 100, len(whole) // 2, len(whole) - 6, len(whole) - 1):
        Path("model.onnx").write_bytes(whole[:size])
        assert "cut off" in catena("run", "model.onnx").stderr


@pytest.mark.parametrize(("location", "allowed"), [("w.bin", True), ("../w.bin", False), ("link.bin", False)])
def test_external_data_must_lie_in_the_models_folder(location, allowed):
    m = Model(1, 2)
    m("MatMul", "x", np.eye(2))
    proto = m.proto()
    tensor = proto.graph.initializer[0]
    Path("folder").mkdir()
    for path in ("w.bin", "folder/w.bin"):
        Path(path).write_bytes(b"head" + tensor.raw_data)
    Path("folder/link.bin").symlink_to("../w.bin")
    tensor.ClearField("raw_data")
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    tensor.external_data.add(key="offset", value="4")
    Path("folder/model.onnx").write_bytes(proto.SerializeToString())
    np.save("x.npy", np.array([[3, 4]], "f4"))
    done = catena("run", "folder/model.onnx", "--input", "x.npy", "--output", "y.npy")
    assert np.load("y.npy").tolist() == [[3, 4]] if allowed else "outside the model's folder" in done.stderr


@pytest.mark.skipif(not DATA.exists(), reason="CATENA_TEST_DATA is not set")
@pytest.mark.parametrize(
    ("name", "accuracy", "options"),
    [
        ("mnist-8", 98.90, []),
        ("pytorch_cnn", 98.33, ["--mean", 0.1307, "--std", 0.3081]),
        ("tf2onnx_lenet5", 98.67, []),
        ("tfc_1w1a", 92.96, []),
        ("tfc_2w2a", 96.60, []),
    ],
)
def test_published_onnx_models_give_their_outputs_and_accuracy(name, accuracy, options):
    mnist = ["--input", DATA / "mnist/t10k-images-idx3-ubyte.gz", "--labels", DATA / "mnist/t10k-labels-idx1-ubyte.gz"]
    report = figures("run", DATA / f"models/onnx/{name}.onnx", *mnist, *options, "--output", "y.npy", "--check", "none")
    expected = np.load(DATA / f"models/onnx/{name}.logits.npy")
    assert np.abs(np.load("y.npy")[:100] - expected).max() <= 1e-4 * np.ptp(expected)
    assert report["accuracy"] * 100 == pytest.approx(accuracy, abs=0.02)
