"""Every pattern and text function of the product, found by reading its source, so that a new one is never left out."""

import ast
import importlib
import inspect
import pkgutil
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from re import _parser  # type: ignore[attr-defined]
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

from plugin_core.language.wording import Wording
from plugin_core.redaction.patterns import Rule

_PACKAGES = ("plugin_core", "hosts", "holdover.viewer")
# Functions elsewhere may touch files or start programs, so only their patterns are tried.
_ONLY_READ_TEXT = re.compile(
    r"plugin_core\.(?:language|redaction|review|checks|recall|envelope|util\.text|store\.chunks"
    r"|vault\.(?:links|front_matter|templates|dormancy))|holdover\.viewer\.markdown"
)
_USES = ("match", "fullmatch", "search", "finditer", "findall", "sub", "subn", "split")
_CHARACTERS = " \n\taZe19_.,:-/\"'`<>[](*#=é中"
_CATEGORIES = {"DIGIT": "1", "SPACE": " \n", "WORD": "aZ1_"}


class TextReader(NamedTuple):
    name: str
    read: Callable[[str], object]
    patterns: Sequence[re.Pattern[str]]
    """Its inputs are made from these."""


def text_readers() -> Iterator[TextReader]:
    modules = list(_modules())
    source = "\n".join(map(inspect.getsource, modules))
    seen: set[object] = set()
    for module in modules:
        readers = [*_named(module, source, seen), *_inline(module)]
        yield from readers
        if _ONLY_READ_TEXT.match(module.__name__):
            yield from _functions(module, [pattern for reader in readers for pattern in reader.patterns])


def sample_of(pattern: re.Pattern[str], chance: random.Random) -> str:
    """A text that the pattern matches, or nearly."""

    def spelled(nodes: Any) -> str:
        return "".join(one(str(kind), value) for kind, value in nodes)

    def one(kind: str, value: Any) -> str:
        match kind:
            case "LITERAL":
                return chr(value)
            case "RANGE":
                return chr(chance.choice(value))
            case "CATEGORY":
                return chance.choice(_CATEGORIES.get(str(value).removeprefix("CATEGORY_"), _CHARACTERS))
            case "IN" if str(value[0][0]) != "NEGATE":
                return spelled([chance.choice(value)])
            case "IN" | "ANY" | "NOT_LITERAL":
                return chance.choice("a " if chance.random() < 0.7 else _CHARACTERS)
            case "BRANCH":
                return spelled(chance.choice(value[1]))
            case "SUBPATTERN" | "ASSERT":
                return spelled(value[-1])
            case "ATOMIC_GROUP":
                return spelled(value)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return "".join(spelled(value[2]) for _ in range(min(value[0] + chance.randrange(3), value[1])))
        return ""

    return spelled(_parsed(pattern))


@cache
def _parsed(pattern: re.Pattern[str]) -> Any:
    return _parser.parse(pattern.pattern, pattern.flags)


def _modules() -> Iterator[ModuleType]:
    for package in map(importlib.import_module, _PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            with suppress(ImportError):  # A shim imports its host.
                yield importlib.import_module(found.name)


def _named(module: ModuleType, all_source: str, seen: set[object]) -> Iterator[TextReader]:
    """Patterns, wordings and redaction rules among the module's constants."""
    source = inspect.getsource(module)
    for name in re.findall(r"(?m)^(\w+)(?::.*)? = ", source):
        constant = getattr(module, name, None)
        values: Any = list(constant.values()) if isinstance(constant, dict) else constant
        for place, value in enumerate(values if type(values) in (tuple, list) else [values]):
            label = f"{module.__name__}.{name}" + (f"[{place}]" if value is not constant else "")
            if not isinstance(value, re.Pattern | Wording | Rule) or id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, re.Pattern):
                uses = re.findall(rf"\b{name}\.(\w+)", source if name.startswith("_") else all_source)
                yield from _pattern_reader(label, value, uses)
            elif isinstance(value, Wording):
                yield _calling(label, value.matches, value.examples)
            else:
                yield _calling(label, value.find, ["".join(value.example), value.near_miss])


def _inline(module: ModuleType) -> Iterator[TextReader]:
    """As in `re.sub(PATTERN, …)` and `compiled(PATTERN).search(…)`, where the pattern is a constant."""
    for call in ast.walk(ast.parse(inspect.getsource(module))):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in _USES):
            continue
        owner = call.func.value
        with suppress(NameError):
            if isinstance(owner, ast.Name) and owner.id == "re":
                flags = [ast.unparse(each) for each in (*call.args, *call.keywords)]
                code = f"re.compile({', '.join([flags[0], *filter(re.compile(r'(flags=)?re[.][A-Z]').match, flags)])})"
            elif isinstance(owner, ast.Call) and ast.unparse(owner.func) in ("compiled", "re.compile"):
                code = ast.unparse(owner)
            else:
                continue
            yield from _pattern_reader(f"{module.__name__}:{call.lineno}", eval(code, vars(module)), [call.func.attr])


def _functions(module: ModuleType, patterns: list[re.Pattern[str]]) -> Iterator[TextReader]:
    """The public ones that need only texts or a size. A pattern may be linear while the loop around it is not."""
    for name, function in inspect.getmembers(module, inspect.isfunction):
        needed = [each.annotation for each in inspect.signature(function).parameters.values() if _is_needed(each)]
        is_own = function.__module__ == module.__name__ and not name.startswith("_")
        if is_own and str in needed and all(kind in (str, int, list[str], Sequence[str]) for kind in needed):
            yield TextReader(f"{module.__name__}.{name}()", partial(_call, function, needed), patterns)


def _is_needed(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.name != "pattern"


def _call(function: Callable[..., object], kinds: list[type], text: str) -> object:
    return _finished(function(*(text if kind is str else 300 if kind is int else [text] for kind in kinds)))


def _pattern_reader(name: str, pattern: re.Pattern[Any], uses: Sequence[str]) -> Iterator[TextReader]:
    if isinstance(pattern.pattern, str):
        is_anchored = bool(uses) and set(uses) <= {"match", "fullmatch"}
        read = getattr(pattern, min(uses)) if is_anchored else pattern.search if set(uses) == {"search"} else None
        yield TextReader(name, read or pattern.findall, [pattern])


def _calling(name: str, function: Callable[[str], object], examples: Sequence[str]) -> TextReader:
    """Its patterns are hidden in a closure and compiled on first use, so they are seen by using it."""
    from plugin_core.redaction.patterns import compiled

    compiled.cache_clear()
    with patch("re.compile", wraps=re.compile) as compile:
        for example in examples:
            _finished(function(example))
    patterns = [re.compile(*call.args) for call in compile.call_args_list]
    patterns += [found.re for example in examples[:1] if isinstance(found := function(example), re.Match)]
    spelled = [re.compile(re.escape(example)) for example in examples[:3]]
    return TextReader(name, lambda text: _finished(function(text)), patterns[:1] * 3 + patterns + spelled)


def _finished(result: object) -> object:
    return list(result) if isinstance(result, Iterator) else result
