"""The ONNX project's own operator tests, from libonnx-testdata. Further inputs are fixed with --constant."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import ROOT, catena
from onnx import numpy_helper

DATA = Path("/usr/share/libonnx-testdata/data")

# What docs/networks.md says that Catena refuses: the cases, and the words that it refuses them with.
EXCLUDED = {
    r"3d(?!_input)": "one or two axes",
    r"training_mode|training_dropout": "training mode",
    r"_mask|argmax": "only a node's first",
    r"^test_(add|sub|mul|div)_uint8|non_float": "computes on integers",
    r"^test_(gather_(0|1|2d|neg)|slice_neg_steps|Embedding)": "constant",
    r"^test_(operator_)?(max|min)(_|$)": "one number",
    r"^test_matmul_[34]d": "matrix of weights",
    r"identity_(sequence|opt)": "not a tensor",
    r"allowzero|out_of_bounds": "empty|×0",
    r"^test_constant$|override_nested": "0 inputs",
}


def operators():
    """Those that the manual lists for values that depend on the input."""
    section = (ROOT / "docs" / "networks.md").read_text().split("### ONNX")[1].split("\n#")[0]
    return set(re.findall(r"`([A-Z]\w+)`", re.sub(r"\| on constants.*", "", section))) | {"Constant"}


def tensors(case, kind):
    files = sorted((case / "test_data_set_0").glob(f"{kind}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(file))) for file in files]


def problem(case, model):
    """Runs every output of one case. Returns what went wrong, or nothing."""
    fixed = {tensor.name for tensor in model.graph.initializer}
    names = [value.name for value in model.graph.input if value.name not in fixed]
    options = []
    if not re.search("identity_(sequence|opt)", case.name):
        for index, (name, array) in enumerate(zip(names, tensors(case, "input"), strict=True)):
            file = f"{case.name}.{index}.npy"
            np.save(file, array)
            options += ["--constant", f"{name}={file}"] if index else ["--input", file, "--scale", 1]
    for index, output in enumerate(model.graph.output):
        file = f"{case.name}.npy"
        done = catena("run", case / "model.onnx", *options, "--result", output.name, "--output", file, "--threads", 1)
        if done.returncode != 0:
            return done.stderr
        got, expected = np.load(file), tensors(case, "output")[index].astype("f4")
        # These are the tolerances of the standard's own runner.
        if got.shape != expected.shape or not np.allclose(got, expected, rtol=1e-3, atol=1e-7, equal_nan=True):
            return "the result is wrong"
    return None


@pytest.mark.skipif(not DATA.exists(), reason="libonnx-testdata is not installed")
def test_every_case_of_a_supported_operator_passes_or_is_refused_for_a_stated_reason():
    supported = operators()
    models = {path.parent: onnx.load(str(path)) for path in sorted(DATA.glob("*/*/model.onnx"))}
    cases = [case for case, model in models.items() if {node.op_type for node in model.graph.node} <= supported]
    with ThreadPoolExecutor(2) as pool:
        problems = dict(zip(cases, pool.map(lambda case: problem(case, models[case]), cases), strict=True))
    unexpected = {
        case.name: text
        for case, text in problems.items()
        if text and not any(re.search(name, case.name) and re.search(why, text) for name, why in EXCLUDED.items())
    }
    passed = list(problems.values()).count(None)
    print(f"{passed} of {len(cases)} cases pass")
    assert not unexpected, "\n".join(f"{name}: {text}" for name, text in unexpected.items())
    assert passed == 269
