"""Writes ONNX models for the benchmarks and the tests."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save


class Model:
    """Its input is "x". Each call adds a node, with arrays as its constants, and returns the name of its output."""

    def __init__(self, *shape: int | str) -> None:
        self.shape = shape
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, kind: str, *inputs: Any, domain: str = "", name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], name=name or output, domain=domain, **attributes))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array.astype("f4") if array.dtype.kind == "f" else array, name))
        return name

    def proto(self) -> Any:
        given = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)
        result = helper.make_tensor_value_info(self.nodes[-1].output[0], TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "model", [given], [result], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)])

    def save(self, path: str = "model.onnx") -> str:
        save(self.proto(), path)
        return path
