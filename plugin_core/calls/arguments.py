"""An operation's arguments, declared once: as the parameters of its function.

The command and the tool borrow those parameters, and whatever carries the operation out checks its input against them.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Concatenate, Unpack, cast, get_args, get_origin

from plugin_core.calls.call import Call, Data, P, R
from plugin_core.errors import HoldoverError

REQUIRED = inspect.Parameter.empty
DEFAULT_LIMIT, MAX_LIMIT = 20, 100


@dataclass(frozen=True)
class About:
    """Annotates an argument that a person may give. One without it is not on the command line."""

    help: str
    metavar: str | None = None
    flag: str = ""
    """If that is not its name. An argument with no default is given by position."""
    is_positional: bool = False
    within: range | None = None


@dataclass(frozen=True)
class Argument:
    name: str
    type: Any
    default: Any
    about: About | None


@dataclass(frozen=True)
class Proxy:
    """Has an operation carried out in another process, with the types of its function."""

    by_name: Callable[..., Data]

    def __call__(self, operation: Callable[Concatenate[Call, P], R], /, *_: P.args, **arguments: P.kwargs) -> R:
        given = {name: value for name, value in arguments.items() if value is not None}
        return cast(R, self.by_name(operation.__name__, **given))


Id = Annotated[str, About("An id that holdover showed, its start, or a note's title.")]
Limit = Annotated[int, About(f"The most to show, up to {MAX_LIMIT}.", "N", within=range(1, MAX_LIMIT + 1))]
Offset = Annotated[int, About("Skip this many first.", "N", within=range(10**9 + 1))]
ProjectName = Annotated[str | None, About("A project's name or folder. Default: this folder's.", "P")]
AllProjects = Annotated[bool, About("Every project, not just this one.")]


@cache
def arguments_of(function: Callable[..., object]) -> dict[str, Argument]:
    """Without the `call`. The keys of an `Unpack[...]` count as arguments, and may all be left out."""
    found = []
    for each in inspect.signature(function).parameters.values():
        if get_origin(each.annotation) is Unpack:
            keys = get_args(each.annotation)[0].__annotations__
            found += [_argument(name, annotation, None) for name, annotation in keys.items()]
        elif each.name != "call" and each.kind is not each.VAR_KEYWORD:
            found.append(_argument(each.name, each.annotation, each.default))
    return {argument.name: argument for argument in found}


def checked(operation: Callable[..., object], given: Mapping[str, object]) -> dict[str, Any]:
    """A null counts as not given."""
    known, values = arguments_of(operation), {name: value for name, value in given.items() if value is not None}
    if unknown := values.keys() - known.keys():
        raise HoldoverError(f"{operation.__name__} has no `{min(unknown)}`. It takes: {', '.join(known)}.")
    if missing := {name for name, each in known.items() if each.default is REQUIRED} - values.keys():
        raise HoldoverError(f"{operation.__name__} needs `{min(missing)}`.")
    return {name: _checked(known[name], value) for name, value in values.items()}


def borrow(
    face: Callable[..., object],
    borrowed: Iterable[Argument],
    parameter_for: Callable[[Argument], tuple[Any, Any]],
    defaults: Mapping[str, object],
) -> None:
    """Give a command's or a tool's function a signature in which `borrowed` stand for its `**given`.

    `parameter_for` gives an argument's annotation and default, as the library that reads the signature wants them.
    """
    arguments = {each.name: replace(each, default=defaults.get(each.name, each.default)) for each in borrowed}
    required_first = sorted((arguments | arguments_of(face)).values(), key=lambda each: each.default is not REQUIRED)
    declared = {each.name: parameter_for(each) for each in required_first}
    face.__annotations__ = {name: annotation for name, (annotation, _) in declared.items()}
    face.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in declared.items()
        ]
    )


def _argument(name: str, annotation: Any, default: object) -> Argument:
    if get_origin(annotation) is Annotated and isinstance(about := get_args(annotation)[-1], About):
        return Argument(name, get_args(annotation)[0], default, about)
    return Argument(name, annotation, default, None)


def _checked(argument: Argument, value: object) -> Any:
    from pydantic import ValidationError  # Here, since the command line reads the declarations too.

    try:
        clean = _validator(argument.type)(value)
    except ValidationError as error:
        raise HoldoverError(f"{argument.name}: {error.errors()[0]['msg']}.") from error
    if (within := argument.about and argument.about.within) and clean not in within:
        raise HoldoverError(f"The {argument.name} must be from {within[0]} to {within[-1]:,}.")
    return clean


@cache
def _validator(type: Any) -> Callable[[object], Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(type).validate_python
