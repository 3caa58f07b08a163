"""Requests to the native module, which takes and gives JSON."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._errors import DataError, TruespanWarning, UsageError


@dataclass(frozen=True)
class Source:
    """A model as a request names it: loaded here, or a function from JSON to JSON with a profile."""

    reader: _native.Model | Callable[[str], str]
    options: Mapping[str, Any]
    profile: Mapping[str, Any] | None = None


def to_json(value: object) -> str:
    def plain(unknown: Any) -> Any:
        if isinstance(unknown, os.PathLike):
            return os.fspath(unknown)
        if isinstance(unknown, Mapping):
            return dict(unknown)
        # NumPy's arrays and numbers.
        if hasattr(unknown, "tolist"):
            return unknown.tolist()
        raise TypeError(f"a {type(unknown).__name__} is neither text, a number, a list nor a dict")

    try:
        text = json.dumps(value, default=plain, ensure_ascii=False, allow_nan=False)
        text.encode()
    except UnicodeEncodeError:
        raise DataError("a text holds half of a surrogate pair; decode it again from its bytes") from None
    except (TypeError, ValueError) as cause:
        raise UsageError(f"an argument cannot be used: {cause}") from None
    return text


def to_input(name: str, value: Any) -> dict[str, Any]:
    """A path, or a value in memory that messages call `name`."""
    if isinstance(value, str | os.PathLike):
        return {"path": value}
    if hasattr(value, "iloc"):
        return {"json": {"name": name, "text": value.to_json(orient="records")}}
    if not isinstance(value, Iterable):
        raise UsageError(f"{name} cannot be a {type(value).__name__}; give a path, a dict or a list of rows")
    return {"json": {"name": name, "text": to_json(value if isinstance(value, Mapping) else list(value))}}


def load(name: str, options: Mapping[str, Any], earlier: Sequence[str] = ()) -> _native.Model:
    """For a baseline, `earlier` names the models before it."""
    model = _native.Model(name, to_json(options), earlier)
    for warning in model.warnings:
        warnings.warn(warning, TruespanWarning, stacklevel=4)
    return model


def run(job: str, arguments: Mapping[str, Any], options: Mapping[str, Any], *sources: Source) -> Any:
    models: Sequence[object] = [{"options": each.options, "profile": each.profile} for each in sources]
    request = to_json({"call": {job: arguments}, "options": options, "models": models})
    readers = [source.reader for source in sources]
    result = json.loads(_native.run(request, readers, bool(arguments.get("plant"))))
    for warning in result["warnings"]:
        warnings.warn(warning, TruespanWarning, stacklevel=3)
    return result["value"]
