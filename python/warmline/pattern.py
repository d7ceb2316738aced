"""A pattern and its files, and what can be done with them."""

import html
import json
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from . import _native, link

#: A bundled device's id, or the path of a device file.
Device = str | os.PathLike[str]
#: For each buffer, the hints that replace its own: "l1_bypass,l2_persist(0.5)", a list, or "default".
Hints = Mapping[str, str | Sequence[str]]

T = TypeVar("T")


class PatternError(ValueError):
    """A fault in the pattern, or an option that does not fit it."""

    def __init__(self, diagnostics: list[dict[str, Any]]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(_describe(**diagnostic) for diagnostic in self.diagnostics)


class Pattern:
    """A kernel with its buffers and launches, in the pattern language, and the files that its text names."""

    def __init__(self, source: str, files: Mapping[str, str | bytes] | None = None, name: str = "kernel") -> None:
        self.source = source
        self.files = {key: data.encode() if isinstance(data, str) else data for key, data in (files or {}).items()}
        self.name = name

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Pattern":
        """Reads a pattern, and the files beside it that it names."""
        source, files = ask(lambda: _native.load(os.fspath(path)))
        return Pattern(source, files, Path(path).stem)

    def run(
        self,
        device: Device | None = None,
        hints: Hints | None = None,
        *,
        set: Mapping[str, int] | None = None,
        estimate: bool = False,
        explain: bool = False,
    ) -> dict[str, Any]:
        """The report, as `warmline run --json` prints it."""
        job = self._job(device, hints, set, estimate=estimate, explain=explain)
        return dict(json.loads(ask(job.run)))

    def advise(
        self,
        device: Device | None = None,
        hints: Hints | None = None,
        *,
        set: Mapping[str, int] | None = None,
        tune: Mapping[str, Sequence[int]] | None = None,
    ) -> dict[str, Any]:
        """The fastest hints, as `warmline advise --json` prints them. `tune` offers values for constants."""
        job = self._job(device, hints, set)
        offered = {name: [operator.index(value) for value in values] for name, values in (tune or {}).items()}
        tunings = json.dumps([{"constant": name, "values": values} for name, values in offered.items()])
        return dict(json.loads(ask(lambda: job.advise(tunings))))

    def summary(self, device: Device | None = None, hints: Hints | None = None) -> str:
        """The report as text, as `warmline run` prints it."""
        return ask(self._job(device, hints).summary)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes NAME.pattern and its files, in place of any with their names. Returns the pattern's path."""
        root = Path(folder)
        pattern = f"{self.name}.pattern"
        files = {**self.files, pattern: self.source.encode()}
        for name in files:
            if not (root / name).resolve().is_relative_to(root.resolve()):
                raise ValueError(f"the file `{name}` would lie outside {root}")
        for name, data in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        return root / pattern

    def link(self, base_url: str) -> str:
        """A share link to the playground at this address. It names the files that are too large to carry."""
        return f"{base_url.partition('#')[0]}#{link.fragment(self.source, self.files)}"

    def __repr__(self) -> str:
        return f"<warmline.Pattern {self.name}: {len(self.source.splitlines())} lines, files {sorted(self.files)}>"

    def _repr_html_(self) -> str:
        try:
            summary = self.summary()
        except PatternError as error:
            summary = str(error)
        source = f"<details><summary>Pattern</summary><pre>{html.escape(self.source)}</pre></details>"
        return f"<pre>{html.escape(summary)}</pre>{source}"

    def _files_and_source_for(self, device: Device | None) -> tuple[Mapping[str, bytes], str]:
        return self.files, self.source

    def _job(
        self, device: Device | None, hints: Hints | None, constants: Mapping[str, int] | None = None, **switches: bool
    ) -> _native.Job:
        options = {
            **device_options(device),
            "hints": {buffer: _hint_list(chosen) for buffer, chosen in (hints or {}).items()},
            "set": {name: operator.index(value) for name, value in (constants or {}).items()},
            **switches,
        }
        files, source = self._files_and_source_for(device)
        return _native.Job(source, files, json.dumps(options))


def device_options(device: Device | None) -> dict[str, str]:
    if device is None:
        return {}
    if isinstance(device, str) and not device.lower().endswith(".toml"):
        return {"device": device}
    return {"device_file": Path(device).read_text(encoding="utf-8")}


def ask(question: Callable[[], T]) -> T:
    """Calls the library, and raises its diagnostics as a `PatternError`."""
    try:
        return question()
    except _native.Refused as refusal:
        raise PatternError(json.loads(refusal.args[0])) from None


def _hint_list(hints: str | Sequence[str]) -> str:
    return (hints if isinstance(hints, str) else ",".join(hints)) or "default"


def _describe(message: str, file: str | None, line: int, column: int, help: str | None, **_: object) -> str:
    place = f"{file + ', ' if file else ''}line {line}, column {column}: " if line else ""
    return f"{place}{message}{f' ({help})' if help else ''}"
