"""A user's own scoring function: loading it, naming it, versioning it and checking what it returns."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from holoeval.records import InputError

_PLAIN = (bool, int, float, str, bytes, tuple, type(None))


class BadScoreError(InputError):
    """A user's function failed on one pair. The grader, which knows the item, completes the sentence."""


def load_function(address: str) -> Callable[..., Any]:
    """The function at `path/to/file.py:function` or `module:function`."""
    source, _, name = address.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"'{address}' names no function: write it as file.py:function or module:function.")
    is_file = source.endswith(".py")
    path = Path(source if is_file else f"{source}.py").expanduser()
    if is_file and not path.is_file():
        raise InputError(f"There is no file '{source}' to take the score from: check the path.")
    try:
        module = _import_file(path.resolve()) if path.is_file() else import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"'{source}' did not load ({type(error).__name__}: {error}): repair it or check its name."
        ) from error
    function = getattr(module, name, None)
    if not callable(function):
        raise InputError(f"'{source}' has no function '{name}': define {name}(gold, prediction) there.")
    return function  # type: ignore[no-any-return]


def _import_file(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"_holoeval_score_{sha256(bytes(path)).hexdigest()[:12]}", path)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    # As for a script, its neighbours can be imported.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Compiled afresh: cached bytecode misses an edit of the same length within the same second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def name_of(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        return name_of(function.func)
    name: str = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() else "custom_score"


def version_of(function: Callable[..., Any]) -> str:
    """A hash of the function's source, and of the constants and neighbouring functions that it uses."""
    return sha256(_describe(function, set()).encode(errors="replace")).hexdigest()[:12]


def _describe(value: object, seen: set[int]) -> str:
    if isinstance(value, tuple):
        return repr([_describe(part, seen) for part in value])
    if isinstance(value, frozenset):
        return repr(sorted(_describe(part, seen) for part in value))
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, CodeType):
        return value.co_code.hex() + _describe((value.co_consts, value.co_names), seen)
    if isinstance(value, partial):
        return _describe((value.func, value.args, tuple(value.keywords.items())), seen)
    # Lists and dictionaries are left out: they are often caches, which change as the function runs.
    if not callable(value) or id(value) in seen:
        return ""
    seen.add(id(value))
    if inspect.ismethod(value):
        return _describe((value.__func__, tuple(getattr(value.__self__, "__dict__", {}).values())), seen)
    value = inspect.unwrap(value)
    if not inspect.isfunction(value):
        return name_of(value) + _describe(value.__call__ if inspect.ismethod(value.__call__) else None, seen)
    used = [value.__globals__.get(name) for name in _names(value.__code__)]
    used = [x for x in used if not callable(x) or getattr(x, "__module__", None) == value.__module__]
    used += [cell.cell_contents for cell in value.__closure__ or ()]
    code: object = value.__code__
    # A lambda's source is its whole line, which may hold another.
    if value.__name__ != "<lambda>":
        with suppress(OSError):
            code = inspect.getsource(value)
    return _describe((code, value.__defaults__, tuple(used)), seen)


def _names(code: CodeType) -> list[str]:
    inner = (name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part))
    return [*code.co_names, *inner]


def checked(function: Callable[..., Any], name: str) -> Callable[[str, str], float]:
    """The function, raising `BadScoreError` unless it gives a bool or a number from 0 to 1."""
    try:
        inspect.signature(function).bind("gold", "prediction")
    except TypeError:
        raise InputError(f"The score '{name}' must be a function of (gold, prediction).") from None
    except ValueError:
        pass  # Compiled functions may have no signature to check.

    def score(gold: str, prediction: str) -> float:
        try:
            result = function(gold, prediction)
        except Exception as error:
            raise BadScoreError(f"The score '{name}' raised {type(error).__name__} ({error})") from error
        with suppress(TypeError, ValueError, OverflowError):
            if not isinstance(result, str | bytes) and 0 <= float(result) <= 1:
                return float(result)
        raise BadScoreError(f"The score '{name}' returned {result!r:.60}")

    return score
