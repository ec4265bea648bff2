"""Decorators that make a function a plugin.

Its arguments without defaults name what it is given, and those with defaults are its parameters.
"""

import hashlib
import inspect
import json
import traceback
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numpy as np

from . import _native
from ._analysis import Sync, to_json
from ._sections import seconds

Function = TypeVar("Function", bound=Callable[..., Any])
NOTE = {"start": float, "end": float, "pitch": int, "loudness": float, "program": int, "channel": int, "is_drum": bool}


class Decorator:
    """Used bare, or with an id other than the function's name.

    `sync` is the grid that a method is designed for. Results are cached only if there is a `version`, since an edit to
    anything that the function calls cannot be seen: raise it after one.
    """

    def __init__(self, kind: str, convert: Callable[[Any], object]) -> None:
        self._kind, self._convert = kind, convert

    @overload
    def __call__(self, function: Function, /) -> Function: ...
    @overload
    def __call__(
        self, id: str | None = None, /, *, sync: Sync = "beat", version: int | None = None
    ) -> Callable[[Function], Function]: ...
    def __call__(self, id: Any = None, /, *, sync: Sync = "beat", version: int | None = None) -> Any:
        if callable(id):
            return self._register(id, None, sync, version)
        return lambda function: self._register(function, id, sync, version)

    def _register(self, function: Function, id: str | None, sync: Sync, version: int | None) -> Function:
        def call(arguments: dict[str, Any], parameters: str) -> object:
            if "notes" in arguments:
                columns = arguments["notes"].reshape(-1, len(NOTE)).T
                arguments["notes"] = np.rec.fromarrays(columns, dtype=list(NOTE.items()))
            try:
                result = function(**arguments, **json.loads(parameters))
            except Exception as cause:
                place = traceback.extract_tb(cause.__traceback__)[-1]
                raise _native.Error(
                    f"{type(cause).__name__}: {cause} ({place.filename}, line {place.lineno})"
                ) from cause
            return self._convert(result)

        signature = inspect.signature(function).parameters.values()
        declaration = {
            "kind": self._kind,
            "id": id or function.__name__,
            "summary": (inspect.getdoc(function) or "A Python function").splitlines()[0],
            "mark": None if version is None else f"{version} {_hash_of_source(function)}",
            "sync": sync,
            "arguments": [each.name for each in signature if each.default is each.empty],
            "defaults": to_json({each.name: each.default for each in signature if each.default is not each.empty}),
            "call": call,
        }
        _native.register(declaration)
        return function


def _hash_of_source(function: Callable[..., Any]) -> str:
    """Of the function's whole file or notebook cell."""
    try:
        lines, _ = inspect.findsource(inspect.unwrap(function))
    except (OSError, TypeError) as cause:
        raise _native.Error("a function without source code cannot be cached; leave out `version`") from cause
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _rows(result: Any) -> object:
    if not isinstance(result, tuple) or len(result) != 2:
        raise _native.Error("a feature returns (values, times)")
    values = np.ascontiguousarray(result[0], dtype=np.float32)
    return values.reshape(len(values), -1), seconds(result[1])


boundary_method = Decorator("boundaries", seconds)
"""For a function that returns the times at which sections start, in seconds."""
grouping_method = Decorator("grouping", lambda labels: list(map(str, labels)))
"""For a function that takes `boundaries`, and returns a label for each segment between them."""
feature = Decorator("feature", _rows)
"""For a function that takes `samples` or `notes`, and returns rows × dimensions and the start of each row."""
