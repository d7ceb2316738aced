"""Writes share links. The format is in docs/links.md."""

import base64
import json
import zlib
from collections.abc import Mapping

from ._native import MODEL

MOST_BYTES = 2 << 20
MOST_CARRIED_BYTES = 256 << 10


def fragment(source: str, files: Mapping[str, bytes]) -> str:
    state = {"source": source, "model": MODEL, "files": _carried(files)}
    text = json.dumps(state, ensure_ascii=False, separators=(",", ":")).encode()
    if len(text) > MOST_BYTES:
        raise ValueError("this pattern is too large for a link, which holds at most 2 MiB; use save()")
    return "v1." + base64.urlsafe_b64encode(zlib.compress(text, 9)).decode().rstrip("=")


def _carried(files: Mapping[str, bytes]) -> dict[str, object]:
    """The smallest files go in. The reader is asked for the rest."""
    carried: dict[str, object] = {}
    spent = 0
    for name, data in sorted(files.items(), key=lambda file: len(file[1])):
        spent += len(data)
        carried[name] = _text_or_base64(data) if spent <= MOST_CARRIED_BYTES else None
    return carried


def _text_or_base64(data: bytes) -> str | dict[str, str]:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}
