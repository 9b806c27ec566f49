"""Models that other people trained and saved, against the outputs and accuracies that are stored with them."""

import os
import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import catena, figures
from model_files import assert_close, refusal, write

DATA = Path(os.environ.get("CATENA_TEST_DATA", "/nowhere")) / "data"
MODELS = DATA / "models"
IMAGES = ["--input", DATA / "mnist/t10k-images-idx3-ubyte.gz"]
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason="CATENA_TEST_DATA does not lead to the published models")


def toml(words):
    """From "conv:NAME:PAD relu pool linear:NAME"."""
    lines = []
    for op, *rest in (word.split(":") for word in words.replace("pool", "max_pool").split()):
        keys = [
            f'op = "{op}"',
            *(form.format(value) for form, value in zip(['weights = "{}"', "pad = {}"], rest, strict=False)),
        ]
        lines.append("{" + ", ".join(keys) + (", size = 2" if op == "max_pool" else "") + "},\n")
    return f"input = [1, 28, 28]\nlayers = [\n{''.join(lines)}]\n"


KERAS1 = toml(
    "conv:convolution2d_1 relu pool conv:convolution2d_2 relu pool "
    "linear:dense_1 relu linear:dense_2 relu linear:dense_3 softmax"
)
# The file, its architecture, further options, and its accuracy in percent.
CASES = [
    ("chainer/cnn.npz", toml("conv:conv1 relu pool conv:conv2 relu pool linear:l1"), "", 99.01),
    (
        "chainer/cnn_bn.npz",
        toml("conv:conv1 relu batch_norm:bn1 pool conv:conv2 relu batch_norm:bn2 pool linear:l1 relu linear:l2"),
        "",
        98.15,
    ),
    ("chainer/mlp.npz", toml("linear:l1 relu linear:l2 relu linear:l3"), "", 97.66),
    ("chainer/mlp_sigmoid.npz", toml("linear:predictor/l1 sigmoid linear:predictor/l2"), "", 93.60),
    ("keras1/cnn_tf.h5", None, "", 99.11),
    ("keras1/cnn_tf.h5", KERAS1, "", 99.11),
    ("keras1/cnn_tf_weights.h5", "keras1/cnn_tf_weights.json", "", 98.91),
    ("keras1/cnn_theano.h5", "keras1/cnn_theano.json", "", 88.31),
    (
        "keras1/cnn_theano.h5",
        toml("conv:convolution2d_1:1 relu conv:convolution2d_2:1 relu pool linear:dense_1 relu linear:dense_2 softmax"),
        "",
        88.31,
    ),
    (
        "keras2/lenet5_weights.h5",
        toml(
            "conv:block1_conv1:2 relu pool conv:block2_conv1:2 relu pool "
            "linear:fc1 relu linear:fc2 relu linear:before_softmax softmax"
        ),
        "",
        98.81,
    ),
    ("keras2/lenet_avgpool.h5", None, "", 99.10),
    ("keras2/lenet5_theano.h5", None, "", 98.96),
    ("keras2/depthwise_bn.h5", None, "", 93.22),
    ("keras2/resnet.h5", None, "", 98.25),
    ("keras3/cnn.keras", None, "", 99.05),
    (
        "paddle/lenet.pdparams",
        toml("conv:features.0:1 relu pool conv:features.3 relu pool linear:fc.0 linear:fc.1 linear:fc.2"),
        "--mean 0.5 --std 0.5",
        98.50,
    ),
    (
        "paddle/lenet5.pdparams",
        toml("conv:conv1:2 relu pool conv:conv2 relu pool linear:linear1 relu linear:linear2 relu linear:linear3"),
        "--scale 1",
        98.62,
    ),
    ("npy_folder/cnn_tf", "npy_folder/cnn_tf.json", "", 99.11),
    ("npy_folder/cnn_tf", KERAS1, "", 99.11),
]
ONNX = [
    ("onnx/mnist-8.onnx", None, "", None),
    ("onnx/pytorch_cnn.onnx", None, "--mean 0.1307 --std 0.3081", None),
    ("onnx/tf2onnx_lenet5.onnx", None, "", None),
    ("onnx/tfc_1w1a.onnx", None, "", None),
    ("onnx/tfc_2w2a.onnx", None, "", None),
]


def named(case):
    return case[0] + ("+toml" if "\n" in (case[1] or "") else "")


def model_of(name, arch):
    if arch is None:
        return [MODELS / name]
    return [MODELS / name, "--arch", write("arch.toml", arch) if "\n" in arch else MODELS / arch]


def first_outputs(*arguments):
    done = catena("run", *arguments, *IMAGES, "--limit", 100, "--output", "outputs.npy")
    assert done.returncode == 0, done.stderr
    return np.load("outputs.npy")


@pytest.mark.parametrize("case", CASES + ONNX, ids=named)
def test_a_model_gives_its_stored_outputs_and_its_export_the_same_bits(case):
    name, arch, options, _ = case
    found = first_outputs(*model_of(name, arch), *options.split())
    assert_close(found, np.load((MODELS / name).with_suffix(".logits.npy")))
    done = catena("inspect", *model_of(name, arch), "--export", "folder")
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(first_outputs("folder", *options.split()), found)


@pytest.mark.parametrize("case", CASES, ids=named)
def test_a_model_has_its_published_accuracy(case):
    name, arch, options, accuracy = case
    labels = ["--labels", DATA / "mnist/t10k-labels-idx1-ubyte.gz"]
    found = figures("run", *model_of(name, arch), *options.split(), *IMAGES, *labels, "--check", "none")
    assert found["accuracy"] * 100 == pytest.approx(accuracy, abs=0.0201)


def test_a_folder_with_reversed_axes_needs_to_be_told_so():
    folder = MODELS / "npy_folder"
    words = [folder / "hiragana", "--arch", folder / "hiragana.json", "--input", folder / "hiragana.inputs.npy"]
    assert "--axes keras-reversed" in refusal(*words)
    assert catena("run", *words, "--axes", "keras-reversed", "--output", "outputs.npy").returncode == 0
    assert_close(np.load("outputs.npy"), np.load(folder / "hiragana.logits.npy"))


@pytest.mark.parametrize("name", ["chainer/cnn.npz", "chainer/mlp.npz"])
def test_the_draft_of_a_common_layout_is_right(name):
    draft = catena("inspect", MODELS / name).stdout
    assert {layer["op"] for layer in tomllib.loads(draft)["layers"]} >= {"linear", "relu"}
    assert_close(first_outputs(*model_of(name, draft)), np.load((MODELS / name).with_suffix(".logits.npy")))
