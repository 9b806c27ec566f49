"""These tests use Catena as people do: through the built program."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CATENA = Path(os.environ.get("CATENA_PROGRAM", ROOT / "build" / "bin" / "catena"))
# For the writer of ONNX models.
sys.path.append(str(ROOT / "bench"))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CATENA_OPTS", raising=False)
    monkeypatch.setenv("PATH", f"{CATENA.parent}{os.pathsep}{os.environ['PATH']}")


def run(*command, options=None):
    environment = os.environ | ({"CATENA_OPTS": options} if options else {})
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, env=environment, timeout=60, check=False)


def catena(*arguments):
    return run(CATENA, *arguments)


def figures(*arguments):
    done = catena(*arguments, "--json", "-")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def build(source, *options):
    """Builds ./prog from C text, and returns the compiler's messages."""
    Path("prog.c").write_text(source)
    done = catena("cc", "prog.c", "-o", "prog", *options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def simulate(options=""):
    """Runs ./prog, and returns the process and its figures."""
    done = run("./prog", options=f"--json figures.json {options}")
    return done, json.loads(Path("figures.json").read_text())
