"""Typed Python functions and pydantic models as tool definitions."""

import inspect
import sys
import warnings
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints, is_typeddict

import docstring_parser
import typing_extensions
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema

from penchant.errors import InvalidInput, brief


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def encode_default(self, dft: Any) -> Any:
        """Write a decimal as a number, which a rule can compare, and not as pydantic's string."""
        return float(dft) if isinstance(dft, Decimal) and dft.is_finite() else super().encode_default(dft)

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        warnings.warn(f"An argument allows any value, since it has no JSON form: {error_info}", stacklevel=2)
        return {}


def definition_of(tool: Callable[..., Any]) -> dict[str, Any]:
    """A definition in OpenAI's shape, with descriptions from a docstring in any common style."""
    origin = tool.func if isinstance(tool, partial) else tool
    name = getattr(origin, "__name__", type(origin).__name__)
    if name == "<lambda>":
        raise InvalidInput("A lambda cannot be a tool, since it has no name.")
    try:
        model = tool if isinstance(tool, type) and issubclass(tool, BaseModel) else _model(tool, origin, name)
        schema = model.model_json_schema(schema_generator=_Generator)
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        raise InvalidInput(f"The arguments of tool {name!r} cannot be read: {error}") from error
    docstring = docstring_parser.parse(origin.__doc__ or "")
    for described in docstring.params:
        argument = schema.get("properties", {}).get(described.arg_name)
        if described.description and argument is not None:
            argument.setdefault("description", " ".join(described.description.split()))
    schema.pop("description", None)
    return {"name": name, "description": (docstring.description or "").strip(), "parameters": schema}


def _model(tool: Callable[..., Any], origin: Any, name: str) -> type[BaseModel]:
    bound = tool.keywords if isinstance(tool, partial) else {}
    parameters = inspect.signature(tool).parameters.values()
    fields: dict[str, Any] = {}
    for n, parameter in enumerate(parameters):
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if variadic or parameter.name in bound or (n == 0 and parameter.name in ("self", "cls")):
            continue
        # Under an alias, since pydantic reserves names such as "schema" and "_id".
        hint = Annotated[_hint(parameter, origin, name), Field(validation_alias=parameter.name)]  # type: ignore[valid-type]
        fields[f"field_{n}"] = (hint, ... if parameter.default is parameter.empty else parameter.default)
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    config = ConfigDict(arbitrary_types_allowed=True, extra="allow" if open_ended else "forbid")
    return create_model(name, __config__=config, **fields)


def _hint(parameter: inspect.Parameter, origin: Any, name: str) -> Any:
    """Resolve one parameter's type, so that a name imported only for type checkers spoils no other."""
    if parameter.annotation is parameter.empty:
        return Any
    origin = inspect.unwrap(origin)
    names = getattr(origin, "__globals__", None) or getattr(
        sys.modules.get(origin.__module__), "__dict__", {}
    )
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    try:
        hint = _readable(get_type_hints(holder, names, include_extras=True)["hint"])
    except (NameError, AttributeError, SyntaxError, TypeError):
        written = brief(parameter.annotation)
        warnings.warn(
            f"Tool {name!r}: unknown type {written} of {parameter.name} allows any value.", stacklevel=2
        )
        return Any
    extras = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    notes = [extra for extra in extras if isinstance(extra, str)]
    return Annotated[hint, Field(description=notes[0])] if notes else hint


def _readable(hint: Any, enclosing: tuple[Any, ...] = ()) -> Any:
    """Replace ``typing.TypedDict``, which pydantic refuses before Python 3.12, with its backport."""
    if sys.version_info >= (3, 12):
        return hint
    if hint in enclosing:
        return dict
    if is_typeddict(hint):
        backport: Any = typing_extensions
        fields = {
            key: (backport.Required if key in hint.__required_keys__ else backport.NotRequired)[
                _readable(inner, (*enclosing, hint))
            ]
            for key, inner in get_type_hints(hint).items()
        }
        return backport.TypedDict(hint.__name__, fields)
    parts = tuple(_readable(part, enclosing) for part in get_args(hint))
    origin: Any = Union if isinstance(hint, UnionType) else get_origin(hint)
    return hint if parts == get_args(hint) else origin[parts]
