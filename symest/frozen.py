"""`@frozen` is `@dataclass(frozen=True)` for the classes that every run imports.

A frozen dataclass compiles six methods as it is defined, which for all of ours takes a quarter as long as importing
SymPy. Here none is compiled. `replace`, `fields` and `match` work as ever.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:
    dataclass_transform = lambda **_: lambda decorator: decorator  # noqa: E731 (it is in typing from Python 3.11)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A method that the class defines is kept."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work one out
    dataclass(init=False, repr=False, eq=False)(cls)
    compared = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))  # type: ignore[arg-type]

    def equals(self: T, other: object) -> Any:
        return self is other or compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    methods = {"__init__": _initialiser(cls), "__eq__": equals, "__hash__": lambda self: hash(compared(self))}
    for name, method in (methods | {"__repr__": _shown, "__setattr__": _refuse, "__delattr__": _refuse}).items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return cls


def _initialiser(cls: Any) -> Callable[..., None]:
    names = tuple(each.name for each in fields(cls))
    defaults = {each.name: each.default for each in fields(cls) if each.default is not MISSING}
    factories = [(each.name, each.default_factory) for each in fields(cls) if each.default_factory is not MISSING]
    allowed, validate = frozenset(names), getattr(cls, "__post_init__", None)
    required = len(names) if factories else len(names) - len(defaults)

    def __init__(self: object, /, *arguments: Any, **keywords: Any) -> None:
        held = self.__dict__
        if keywords or not required <= len(arguments) <= len(names):
            held.update(zip(names, arguments), **keywords)
            once_each = len(held) == len(arguments) + len(keywords)
            if len(held) < len(names):
                held.update({**defaults, **{name: make() for name, make in factories}, **held})
            if not once_each or held.keys() != allowed:
                raise TypeError(f"{cls.__name__} takes {', '.join(names)}, each once")
        else:
            held.update(defaults)
            for k, value in enumerate(arguments):
                held[names[k]] = value
        if validate:
            validate(self)

    return __init__


def _shown(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse(self: object, name: str, *value: object) -> None:
    raise FrozenInstanceError(f"cannot change the field {name!r}")
