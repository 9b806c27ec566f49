"""Results: the command line's JSON, as dictionaries whose keys are attributes too."""

import html
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

Floats = NDArray[np.float32]


class Record(dict[str, Any]):
    """A plain dictionary whose keys can be read as attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"there is no '{key}', only {', '.join(self)}") from None

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


def records(text: str) -> Any:
    """Reads JSON, with a Record for each object."""
    return json.loads(text, object_hook=Record)


def inline(page: str) -> str:
    """A whole page as a piece of a notebook, in a frame that keeps their styles and scripts apart."""
    style = "width: 100%; height: 44em; border: 0; resize: vertical"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class Result(Record):
    """The figures of a run, under the keys that `--json` has. `print` shows what the command would.

    `output` is the computed array, which is empty if the run had none. It is not a key, so pandas sees only figures.
    """

    output: Floats

    def __init__(self, report: _core.Report, output: Floats) -> None:
        super().__init__(records(report.json))
        self.output = output
        self._report: _core.Report | None = report
        self._text = ""

    def __str__(self) -> str:
        return self._text if self._report is None else self._report.text()

    def __getstate__(self) -> dict[str, Any]:
        return {"output": self.output, "_report": None, "_text": str(self)}

    def html(self) -> str:
        """The page that `--report` writes; for a Device's result or a pickled one, only the text."""
        page = "" if self._report is None else self._report.page()
        return page or f"<pre>{html.escape(str(self))}</pre>"

    def _repr_html_(self) -> str:
        page = self.html()
        return page if page.startswith("<pre>") else inline(page)


class CheckError(Exception):
    """A cross-check or a check of the run failed. `result` holds all that was computed."""

    result: Result


def checked(report: _core.Report, output: Floats) -> Result:
    """The Result of a run that passed its checks."""
    result = Result(report, output)
    if failures := report.failures():
        error = CheckError(failures)
        error.result = result
        raise error
    return result
