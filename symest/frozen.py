"""`@frozen` is `@dataclass(frozen=True)` for the classes that every run imports.

A frozen dataclass compiles six methods as it is defined, which for all of ours takes a quarter as long as importing
SymPy. Here one `__init__` is compiled for each number of fields, and renamed for each class. `replace`, `fields`
and `match` work as ever.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field
from functools import cache
from operator import attrgetter
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:
    dataclass_transform = lambda **_: lambda decorator: decorator  # noqa: E731 (it is in typing from Python 3.11)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A method that the class defines is kept."""
    every = _declare_fields(cls)
    compared = attrgetter("__class__", *[each.name for each in every if each.compare])
    visible = [each.name for each in every if each.repr]

    def equals(self: T, other: object) -> Any:
        return self is other or compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    def shown(self: T) -> str:
        return f"{type(self).__qualname__}({', '.join([f'{name}={getattr(self, name)!r}' for name in visible])})"

    methods = {"__init__": _initialiser(cls, every), "__eq__": equals, "__hash__": lambda self: hash(compared(self))}
    for name, method in (methods | {"__repr__": shown, "__setattr__": _refuse, "__delattr__": _refuse}).items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return cls


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def unique(cls: type[T]) -> type[T]:
    """Frozen, and equal only to itself."""
    cls.__eq__, cls.__hash__ = object.__eq__, object.__hash__  # type: ignore[method-assign]
    return frozen(cls)


@dataclass(init=False, repr=False, eq=False)
class _Pattern:
    """Bears the marks by which `dataclasses` knows its classes and their fields."""

    plain: object


def _declare_fields(cls: Any) -> tuple[Field[Any], ...]:
    """As `dataclass` does, without searching each annotation for `ClassVar` and its like, of which we have none."""
    marks: dict[str, Any] = dict(vars(_Pattern))
    plain, found = marks["__dataclass_fields__"]["plain"], dict[str, Field[Any]]()
    for base in reversed(cls.__mro__[1:]):
        found |= getattr(base, "__dataclass_fields__", {})
    for name, annotation in cls.__annotations__.items():
        default = getattr(cls, name, MISSING)
        each: Any = default if isinstance(default, Field) else field(default=default)
        each.name, each.type, each.kw_only, each._field_type = name, annotation, False, plain._field_type
        if each.default is not MISSING:
            setattr(cls, name, each.default)
        elif each is default:
            delattr(cls, name)
        found[name] = each
    cls.__dataclass_fields__, cls.__dataclass_params__ = found, marks["__dataclass_params__"]
    cls.__match_args__ = tuple(found)  # type: ignore[misc]
    return tuple(found.values())


@cache
def _setting(count: int) -> CodeType:
    """The code of an `__init__` for the fields _0, _1 and so on. Python reads a plain dictionary of them quickest."""
    parameters, lines = zip(*((f"_{k}", f"_held['_{k}'] = _{k}") for k in range(count))) if count else ((), ())
    body = "\n ".join(["_held = {}", *lines, "keep(_self, '__dict__', _held)", "if finish: finish(_self)"])
    module = compile(f"def __init__(_self, {', '.join(parameters)}):\n {body}", __file__, "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def _initialiser(cls: type, every: tuple[Field[Any], ...]) -> Callable[..., None]:
    names = {f"_{k}": each.name for k, each in enumerate(every)}
    factories = [(each.name, each.default_factory) for each in every if each.default_factory is not MISSING]
    optional = (each for each in every if each.default is not MISSING or each.default_factory is not MISSING)
    validate = getattr(cls, "__post_init__", None)

    def finish(self: object) -> None:
        for name, make in factories:
            if self.__dict__[name] is MISSING:
                self.__dict__[name] = make()
        if validate:
            validate(self)

    code = _setting(len(names))
    code = code.replace(
        co_varnames=tuple(map(names.get, code.co_varnames, code.co_varnames)),
        co_consts=tuple(map(names.get, code.co_consts, code.co_consts)),
    )
    scope = {"keep": object.__setattr__, "finish": finish if factories or validate else None}
    return FunctionType(code, scope, argdefs=tuple(each.default for each in optional))


def _refuse(self: object, name: str, *value: object) -> None:
    raise FrozenInstanceError(f"cannot change the field {name!r}")
