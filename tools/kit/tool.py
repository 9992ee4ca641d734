"""The decorator that makes a typed function a tool."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, TypedDict, TypeVar, Unpack, get_args, overload

import docstring_parser
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo

from .context import Context
from .errors import ToolError
from .schema import plain_schema

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    run: Callable[..., Awaitable[Any]]  # Takes the context, then the checked arguments by name.
    check: Callable[[dict[str, Any]], dict[str, Any]] = dict
    example: str = ""  # Something to say that uses it, for /tools.
    status: str = ""  # Shown while it runs.
    credit: str = ""  # Added to an answer that used it, where the source's terms ask for that.
    needs: tuple[str, ...] = ()  # Settings without which it is not offered.
    owner_only: bool = False
    approval: bool | Callable[..., Awaitable[str]] = False  # A function, called like `run`, writes the card.
    confirm: str = ""  # The label of the button that approves it.
    outside: bool = False  # Its result is text that a stranger may have written.
    gives_links: bool = False  # The model cannot shape the links in its result, so read_page may always open them.
    timeout: float = 20
    from_plugin: bool = False  # Then it may change something and leave no receipt.
    server: str = ""  # The MCP server that it belongs to.


TOOL = TypeAdapter(Tool)


class Options(TypedDict, total=False):
    example: str
    status: str
    credit: str
    needs: tuple[str, ...]
    owner_only: bool
    approval: bool | Callable[..., Awaitable[str]]
    confirm: str
    outside: bool
    gives_links: bool
    timeout: float


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, **options: Unpack[Options]) -> Any:
    """Offer a function to the model. It stays an ordinary function, which commands call directly."""

    def mark(function: Any) -> Any:
        try:
            function.tool = _describe(function, options)
        except Exception as error:  # Kept for whoever collects the tools, so that the rest of its file still loads.
            function.tool = error
        return function

    return mark(function) if function else mark


def tools_in(source: object) -> dict[str, Tool | Exception]:
    """The tools of a module or of one function, by name. One that could not be described gives the reason."""
    members = vars(source).values() if inspect.ismodule(source) else [source]
    marked = ((each, inspect.getattr_static(each, "tool", None)) for each in members if callable(each))
    return {each.__name__: found for each, found in marked if isinstance(found, Tool | Exception)}


def _describe(function: Callable[..., Any], options: Options) -> Tool:
    docstring = docstring_parser.google.parse(inspect.getdoc(function) or "")
    explained = {argument.arg_name: " ".join((argument.description or "").split()) for argument in docstring.params}
    parameters = dict(inspect.signature(function, eval_str=True).parameters)
    takes_context = parameters.pop("ctx", None) is not None
    if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters.values()):
        raise TypeError("every argument needs a name of its own, so *args, **kwargs and / cannot be used")
    # Fields are numbered and aliased so that an argument may have any name, even one that pydantic reserves.
    fields: dict[str, Any] = {
        f"argument{number}": _field(parameter, explained.get(name))
        for number, (name, parameter) in enumerate(parameters.items())
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    model = create_model(function.__name__, __config__=config, **fields)

    def check(arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            checked = model.model_validate({name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            raise ToolError(
                f"Bad arguments. {_problems(error)}. It takes: {', '.join(parameters) or 'none'}."
            ) from None
        return {name: value for name, (_number, value) in zip(parameters, checked, strict=True)}

    async def run(ctx: Context, /, **arguments: Any) -> Any:
        if takes_context:
            arguments["ctx"] = ctx
        if inspect.iscoroutinefunction(function):
            return await function(**arguments)
        result = await asyncio.to_thread(function, **arguments)
        return await result if inspect.isawaitable(result) else result  # A plain decorator can hide an async function.

    description = " ".join((docstring.description or function.__name__).split())
    described = Tool(function.__name__, description, plain_schema(model.model_json_schema()), run, check, **options)
    try:
        return TOOL.validate_python({name: value for name, value in vars(described).items() if value is not None})
    except ValidationError as error:
        raise TypeError(_problems(error)) from None


def _field(parameter: inspect.Parameter, description: str | None) -> Any:
    kind = str if parameter.annotation is parameter.empty else parameter.annotation
    if parameter.default is not parameter.empty:
        default = parameter.default if isinstance(parameter.default, FieldInfo) else Field(parameter.default)
    else:  # Null is left out of the schema, so leaving the argument out has to say it.
        default = Field(None) if NoneType in get_args(kind) else Field()
    named = Field(alias=parameter.name, description=description) if description else Field(alias=parameter.name)
    return Annotated[kind, default, named]


def _problems(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
