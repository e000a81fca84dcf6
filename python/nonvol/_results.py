"""What every command returns."""

import json
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

if TYPE_CHECKING:
    from ._native import Outcome

StrPath = str | os.PathLike[str]
Record = dict[str, Any]


class Results(list[Record]):
    """A command's records, which `pandas.DataFrame` takes as they are.

    `results["key"]` and `results.key` give any other key of the command's JSON, and `results.json`
    all of it. A command that has no list of results has one record: that whole object.
    """

    __module__ = "nonvol"

    def __init__(self, outcome: "Outcome | _Copy") -> None:
        self._outcome = outcome
        self.json: Record = json.loads(outcome.json())
        super().__init__(self.json.get("results", [self.json]))

    @overload
    def __getitem__(self, key: SupportsIndex) -> Record: ...
    @overload
    def __getitem__(self, key: slice) -> list[Record]: ...
    @overload
    def __getitem__(self, key: str) -> Any: ...
    def __getitem__(self, key: SupportsIndex | slice | str) -> Any:
        return self.json[key] if isinstance(key, str) else super().__getitem__(key)

    def __getattr__(self, key: str) -> Any:
        if key in self.json:
            return self.json[key]
        raise AttributeError(f"these results have no {key!r}; they have {', '.join(self.json)}")

    def __repr__(self) -> str:
        return self._outcome.text().rstrip()

    def _repr_html_(self) -> str:
        return self._outcome.html()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))

    def write_page(self, path: StrPath) -> None:
        """Write the HTML page.

        Wear maps and learning curves take extra work, which only a call with `report` does.
        """
        self._outcome.write_page(path)

    def __reduce__(self) -> tuple[Any, ...]:
        views = self._outcome.json(), self._outcome.text(), self._outcome.html()
        return _restored, (views, list(self))


@dataclass
class _Copy:
    """What is left of an outcome in another process."""

    _json: str
    _text: str
    _html: str

    def json(self) -> str:
        return self._json

    def text(self) -> str:
        return self._text

    def html(self) -> str:
        return self._html

    def write_page(self, path: StrPath) -> None:
        raise ValueError("a copy of results has no plots; pass `report` to the command instead")


def _restored(views: tuple[str, str, str], records: list[Record]) -> Results:
    results = Results(_Copy(*views))
    results[:] = records
    return results
