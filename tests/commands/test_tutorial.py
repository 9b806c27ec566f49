import re

import pytest
from conftest import ROOT, run

SESSIONS = re.findall(r"```console\n\$ (.*?)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("step", range(4))
def test_each_command_of_the_tutorial_prints_what_it_shows(step, tmp_path):
    command, shown = SESSIONS[step]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = run("sh", "-c", f"({command}) 2>&1").stdout.splitlines()
    assert [line for line in shown.splitlines() if line not in printed] == []
