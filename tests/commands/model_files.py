"""What the tests of the model readers share: a small network in NumPy, and writers for each framework's files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import catena

RANDOM = np.random.default_rng(5)
IMAGES = RANDOM.random((3, 2, 7, 7), np.float32)
FILTERS, FILTER_BIAS = RANDOM.normal(size=(5, 2, 3, 3)).astype("f4"), RANDOM.normal(size=5).astype("f4")
GAMMA, BETA, MEAN = RANDOM.normal(size=(3, 5)).astype("f4")
# Small enough for each framework's epsilon to show.
VARIANCE = RANDOM.uniform(1e-4, 2e-4, 5).astype("f4")
MATRIX, BIAS = RANDOM.normal(size=(4, 20)).astype("f4"), RANDOM.normal(size=4).astype("f4")

ARCH = """input = [2, 7, 7]
layers = [
  { op = "conv", weights = "conv" },
  { op = "batch_norm", weights = "norm" },
  { op = "relu" },
  { op = "max_pool", size = 2, ceil = false },
  { op = "linear", weights = "fc" },
]
"""


def conv(x, filters, bias=None, stride=1, pad=(0, 0)):
    x = np.pad(x, [(0, 0), (0, 0), pad, pad])
    windows = np.lib.stride_tricks.sliding_window_view(x, filters.shape[2:], (2, 3))[:, :, ::stride, ::stride]
    return np.einsum("nchwij,ocij->nohw", windows, filters) + (0 if bias is None else bias[:, None, None])


def max_pool(x):
    batch, channels, height, width = x.shape
    return x[..., : height & ~1, : width & ~1].reshape(batch, channels, height // 2, 2, width // 2, 2).max((3, 5))


def expected(epsilon, channels_last=False, flipped=False):
    """The outputs of ARCH."""
    x = conv(IMAGES, FILTERS[..., ::-1, ::-1] if flipped else FILTERS, FILTER_BIAS).transpose(0, 2, 3, 1)
    x = max_pool(np.maximum((x - MEAN) / np.sqrt(VARIANCE + epsilon) * GAMMA + BETA, 0).transpose(0, 3, 1, 2))
    return (x.transpose(0, 2, 3, 1) if channels_last else x).reshape(3, -1) @ MATRIX.T + BIAS


def chainer_arrays(prefix=""):
    arrays = {"conv/W": FILTERS, "conv/b": FILTER_BIAS, "fc/W": MATRIX, "fc/b": BIAS, "norm/N": np.int64(7)}
    arrays |= {"norm/gamma": GAMMA, "norm/beta": BETA, "norm/avg_mean": MEAN, "norm/avg_var": VARIANCE}
    return {prefix + name: array for name, array in arrays.items()}


def paddle_arrays():
    arrays = {"conv.weight": FILTERS, "conv.bias": FILTER_BIAS, "norm.weight": GAMMA, "norm.bias": BETA}
    arrays |= {"norm._mean": MEAN, "norm._variance": VARIANCE, "fc.weight": MATRIX.T, "fc.bias": BIAS}
    return arrays | {"StructuredToParameterName@@": {"conv.weight": "conv2d_0.w_0"}}


def keras_arrays():
    """By layer, in Keras's order."""
    return {
        "conv": {"kernel": FILTERS.transpose(2, 3, 1, 0), "bias": FILTER_BIAS},
        "norm": {"gamma": GAMMA, "beta": BETA, "moving_mean": MEAN, "moving_variance": VARIANCE},
        "fc": {"kernel": MATRIX.T, "bias": BIAS},
    }


def layer(kind, name, **settings):
    return {"class_name": kind, "config": {"name": name, **settings}}


def sequential(*layers):
    return {"class_name": "Sequential", "config": {"name": "model", "layers": list(layers)}}


def keras_layers():
    return [
        layer("InputLayer", "images", batch_input_shape=[None, 7, 7, 2]),
        layer("Conv2D", "conv", filters=5, kernel_size=[3, 3], data_format="channels_last"),
        layer("BatchNormalization", "norm", axis=[3], epsilon=1e-3),
        layer("Activation", "relu", activation="relu"),
        layer("MaxPooling2D", "pool", pool_size=[2, 2]),
        layer("Flatten", "flatten"),
        layer("Dense", "fc", units=4),
    ]


def functional(output, *layers):
    """Each of `layers` is a layer and its inbound nodes. The first is the input."""
    entries = [{**one, "name": one["config"]["name"], "inbound_nodes": nodes} for one, nodes in layers]
    ends = {"input_layers": [[entries[0]["name"], 0, 0]], "output_layers": [[output, 0, 0]]}
    return {"class_name": "Functional", "config": {"name": "model", "layers": entries, **ends}}


def write(name, text):
    Path(name).write_text(text if isinstance(text, str) else json.dumps(text))
    return name


def write_npz(name, arrays):
    with open(name, "wb") as file:
        np.savez_compressed(file, **arrays)
    return name


def write_pickle(name, value, protocol=4):
    Path(name).write_bytes(pickle.dumps(value, protocol))
    return name


def write_folder(name, arrays):
    for key, array in arrays.items():
        Path(name, key).parent.mkdir(parents=True, exist_ok=True)
        np.save(Path(name, f"{key}.npy"), array)
    return name


def open_h5(name, mode="w"):
    return pytest.importorskip("h5py").File(name, mode)


def write_h5(name, layers, model=None, backend="tensorflow", path="{layer}/{tensor}:0"):
    """As Keras 2 does, or without `backend` as Keras 1."""
    with open_h5(name) as file:
        root = file.create_group("model_weights") if model else file
        if model:
            file.attrs["model_config"] = json.dumps(model)
        if backend:
            root.attrs["backend"] = backend
        root.attrs["layer_names"] = np.array([key.encode() for key in layers])
        for key, tensors in layers.items():
            group = root.create_group(key)
            group.attrs["weight_names"] = names = [path.format(layer=key, tensor=tensor) for tensor in tensors]
            for place, array in zip(names, tensors.values(), strict=True):
                group[place] = array
    return name


def outputs(model, *options, images=IMAGES):
    np.save("images.npy", images)
    done = catena("run", model, "--input", "images.npy", "--output", "outputs.npy", *options)
    assert done.returncode == 0, done.stderr
    return np.load("outputs.npy")


def assert_close(found, wanted, tolerance=1e-4):
    assert np.abs(found.reshape(wanted.shape) - wanted).max() <= tolerance * np.ptp(wanted)


def refusal(*arguments):
    done = catena("run", *arguments)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr
