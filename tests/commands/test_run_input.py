"""How `catena run` reads images and labels, seen through a model that passes its input on."""

import gzip
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import CATENA, catena, figures, run
from onnx_models import Model
from PIL import Image

random = np.random.default_rng(6)


def pixels(*shape):
    return random.integers(0, 256, shape, "u1")


def passing(*shape):
    model = Model("n", *shape)
    model("Identity", "x")
    return model.save()


def fed(model, data, *options):
    if isinstance(data, np.ndarray):
        np.save("x.npy", data)
        data = "x.npy"
    figures("run", model, "--input", data, "--output", "y.npy", *options)
    return np.load("y.npy")


def refusal(*arguments):
    done = catena("run", *arguments, "--output", "refused.npy")
    assert done.returncode == 2
    assert not [name for name in os.listdir() if "refused" in name or "part" in name]
    return done.stderr


def idx(array, code=0x08):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def test_idx_is_read_plain_or_gzip_whatever_its_name():
    x = pixels(5, 4, 3)
    for content in (idx(x), gzip.compress(idx(x))):
        Path("images.png").write_bytes(content)
        assert np.allclose(fed(passing(1, 4, 3), "images.png", "--batch", 2), x[:, None] / 255)
    Path("floats").write_bytes(idx(x.astype(">f4"), 0x0D))
    assert (fed(passing(12), "floats", "--limit", 3) == x[:3].reshape(3, 12)).all()


@pytest.mark.parametrize("kind", [">f8", "<i2", "f2"])
def test_an_array_of_any_type_or_order_is_not_scaled(kind):
    x = pixels(3, 2, 5, 6).astype(kind)
    assert (fed(passing(2, 5, 6), np.asfortranarray(x), "--batch", 2) == x).all()


def test_channels_last_data_is_transposed_and_normalised_by_channel():
    x = pixels(2, 5, 6, 3)
    y = fed(passing(3, 5, 6), x, "--scale", "1/128", "--mean", "0.1,0.2,-0.3", "--std", "1,2,4", "--bgr")
    assert np.allclose(y, ((x[..., ::-1] / 128 - [0.1, 0.2, -0.3]) / [1, 2, 4]).transpose(0, 3, 1, 2))
    y = fed(passing(5, 6, 3), x.transpose(0, 3, 1, 2).astype("f4"), "--mean", "1,2,3")
    assert (y == x - np.array([1, 2, 3])).all()


@pytest.mark.parametrize(("image", "stored"), [((3, 3, 3), (3, 3, 3)), ((3, 5, 6), (90,))])
def test_a_layout_that_the_shapes_do_not_prove_is_asked_for(image, stored):
    x = pixels(2, *image).astype("f4")
    np.save("x.npy", x.transpose(0, 2, 3, 1).reshape(2, *stored))
    assert "--layout" in refusal(passing(*image), "--input", "x.npy")
    assert (fed("model.onnx", "x.npy", "--layout", "NHWC") == x).all()


def test_data_of_the_right_size_but_another_shape_is_refused():
    np.save("x.npy", pixels(2, 6, 5))
    assert "x.npy holds 2×6×5, but the model takes images of 1×5×6" in refusal(passing(1, 5, 6), "--input", "x.npy")


def test_a_model_that_rescales_gets_the_pixels_as_they_are():
    model, x = Model("n", 6), pixels(2, 6)
    model("Div", "x", 255.0)
    assert np.allclose(fed(model.save(), x), x / 255)
    assert (
        f"x × 1 (the model rescales for itself), from {x.min()} to {x.max()}"
        in catena("run", "model.onnx", "--input", "x.npy").stdout
    )


def test_pictures_go_by_name_and_take_the_models_colours():
    x = pixels(3, 5, 6, 3)
    Path("folder").mkdir()
    Path("folder/notes.txt").write_text("not a picture")
    for name, picture, mode in zip(("2", "10", "11"), x, ("RGB", "RGBA", "RGB"), strict=True):
        Image.fromarray(picture).convert(mode).save(f"folder/{name}.png")
    assert np.allclose(fed(passing(3, 5, 6), "folder"), x.transpose(0, 3, 1, 2) / 255)
    grey = np.asarray(Image.fromarray(x[0]).convert("L"))
    assert np.abs(fed(passing(1, 5, 6), "folder/2.png", "--scale", 1) - grey).max() <= 2


def test_resize_and_crop_agree_with_pillow():
    Image.fromarray(pixels(30, 45, 3)).resize((90, 60)).save("cat.jpg", quality=95, subsampling=0)
    assert "--resize" in refusal(passing(3, 16, 16), "--input", "cat.jpg")
    expected = np.asarray(Image.open("cat.jpg").resize((30, 20), Image.BILINEAR))[2:18, 7:23].transpose(2, 0, 1)
    assert np.abs(fed("model.onnx", "cat.jpg", "--resize", 20, "--crop", 16, "--scale", 1)[0] - expected).max() <= 2


LABELS = [2, 0, 1, 1]


@pytest.mark.parametrize(
    "content",
    [
        idx(np.array(LABELS, "u1")),
        np.array(LABELS)[:, None],
        np.eye(3)[LABELS],
        b"2 0 1 1",
        b'\xef\xbb\xbfmy labels\r\n"label"\r\n2,\r\n\r\n0,\r\n1,\r\n1.0,\r\n',
    ],
)
def test_labels_give_the_accuracy_and_the_lowest_index_wins_a_tie(content):
    with open("labels", "wb") as file:
        file.write(content) if isinstance(content, bytes) else np.save(file, content)
    np.save("x.npy", np.array([[0, 1, 2], [5, 5, 1], [0, 3, 3], [4, 3, 2]], "f4"))
    assert figures("run", passing(3), "--input", "x.npy", "--labels", "labels", "--batch", 3)["accuracy"] == 0.75


def test_labels_that_do_not_fit_are_refused_and_chance_gets_advice():
    np.save("x.npy", np.eye(3, dtype="f4"))
    arguments = [passing(3), "--input", "x.npy", "--labels", "labels"]
    for text, words in (("0 1", "2 labels, but there are 3 images"), ("1 2 3", "label number 3 is 3"), ("0 x", "'x'")):
        Path("labels").write_text(text)
        assert words in refusal(*arguments)
    Path("labels").write_text("0 0 0")
    assert "near chance" in catena("run", *arguments).stderr


def test_damaged_data_is_refused_and_leaves_no_output():
    whole = idx(pixels(4000, 4, 3))
    packed = gzip.compress(whole)
    for content, words in (
        (whole[:-1], "cut off"),
        (packed[:-500], "cut off"),
        (packed[:-8] + bytes(8), "damaged"),
        (struct.pack(">HBB3I", 0, 8, 3, 2**28, 4, 3), "cut off"),
        (b"hello", "not an IDX, .npy, PNG or JPEG file"),
        (b"\x89PNG\r\n\x1a\n", "cut off or damaged"),
    ):
        Path("data").write_bytes(content)
        message = refusal(passing(1, 4, 3), "--input", "data")
        assert message.startswith("catena: data: ")
        assert words in message


def test_memory_does_not_grow_with_the_data_set():
    model = Model("n", 1, 28, 28)
    model("Relu", "x")

    def peak_kib(images):
        Path("data").write_bytes(gzip.compress(idx(np.zeros((images, 28, 28), "u1")), 1))
        done = run(
            "/usr/bin/time",
            "-f%M",
            CATENA,
            "run",
            model.save(),
            "--input",
            "data",
            "--output",
            "/dev/null",
            "--check",
            "cpu",
            "--threads",
            2,
        )
        assert done.returncode == 0, done.stderr
        return int(done.stderr.split()[-1])

    # The further images would take 90 MiB as floats, and 22 MiB as bytes.
    assert peak_kib(33000) < peak_kib(3000) + 10_000
