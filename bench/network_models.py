"""Well-known networks with random weights, as ONNX."""

from numpy.random import Generator
from onnx_models import Model


def conv(
    m: Model, random: Generator, x: str, channels: int, filters: int, size: int, stride: int = 1, groups: int = 1
) -> str:
    channels //= groups
    weights = random.normal(0, (channels * size * size) ** -0.5, (filters, channels, size, size))
    return m(
        "Conv", x, weights, random.normal(0, 0.1, filters), pads=[size // 2] * 4, strides=[stride] * 2, group=groups
    )


def linear(m: Model, random: Generator, x: str, inputs: int, outputs: int) -> str:
    return m("Gemm", m("Flatten", x), random.normal(0, inputs**-0.5, (inputs, outputs)), random.normal(0, 0.1, outputs))


def mnist(random: Generator) -> Model:
    m, x = Model("n", 1, 28, 28), "x"
    for channels in (1, 16):
        x = m("MaxPool", m("Relu", conv(m, random, x, channels, 16, 3)), kernel_shape=[2, 2], strides=[2, 2])
    linear(m, random, m("Relu", linear(m, random, x, 784, 256)), 256, 10)
    return m


def resnet18(random: Generator) -> Model:
    m, channels = Model("n", 3, 224, 224), 64
    x = m("MaxPool", m("Relu", conv(m, random, "x", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for filters in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = filters // channels
        branch = conv(m, random, m("Relu", conv(m, random, x, channels, filters, 3, stride)), filters, filters, 3)
        x = m("Relu", m("Add", branch, x if stride == 1 else conv(m, random, x, channels, filters, 1, stride)))
        channels = filters
    linear(m, random, m("GlobalAveragePool", x), 512, 1000)
    return m


def mobilenet(random: Generator) -> Model:
    m, channels = Model("n", 3, 224, 224), 32
    x = m("Relu", conv(m, random, "x", 3, channels, 3, 2))
    for filters in (64, 128, 128, 256, 256, *[512] * 6, 1024, 1024):
        stride = 2 if filters > max(channels, 64) else 1
        x = m("Relu", conv(m, random, x, channels, channels, 3, stride, groups=channels))
        x, channels = m("Relu", conv(m, random, x, channels, filters, 1)), filters
    linear(m, random, m("GlobalAveragePool", x), 1024, 1000)
    return m
