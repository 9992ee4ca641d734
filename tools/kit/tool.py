"""The decorator that makes a typed function a tool."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, TypedDict, TypeVar, Unpack, get_args, overload

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo

from memory.json_types import JsonObject

from .context import Context
from .errors import ToolError
from .schema import plain_schema

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class Tool:
    """What the model is told of a tool, and how a call of it is checked and run."""

    name: str
    description: str
    parameters: JsonObject  # A JSON schema.
    run: Callable[..., Awaitable[Any]]  # Takes the context, then the checked arguments by name.
    check: Callable[[JsonObject], JsonObject] = dict  # Validates the model's arguments, or raises a ToolError.
    example: str = ""  # Something to say that uses it, for /tools.
    status: str = ""  # Shown while it runs.
    credit: str = ""  # Added to an answer that used it, where the source's terms ask for that.
    needs: tuple[str, ...] = ()  # Settings without which it is not offered.
    needs_account: str = ""  # It is offered only in private, to a user who has connected an account of this kind.
    needs_stored: str = ""  # It is declared only where the chat sees something of the NameSource with this name.
    owner_only: bool = False
    quiet_only: bool = False  # It is offered only in a silent run.
    approval: bool | Callable[..., Awaitable[str]] = False  # A function, called like `run`, writes the card.
    confirm: str = ""  # The label of the button that approves it.
    outside: bool = False  # Its result is text that a stranger may have written.
    words: tuple[str, ...] | None = None  # The arguments whose text it writes or sends, if not all.
    open_world: bool = False  # It only reads, but its arguments may reach anyone.
    gives_links: bool = False  # The model cannot shape the links in its result, so read_page may always open them.
    timeout: float = 20
    from_plugin: bool = False  # Then it may change something and leave no receipt.
    server: str = ""  # The MCP server that it belongs to.


_TOOL_VALIDATOR = TypeAdapter(Tool)


class Options(TypedDict, total=False):
    """The fields of Tool that the decorator takes."""

    example: str
    status: str
    credit: str
    needs: tuple[str, ...]
    needs_account: str
    needs_stored: str
    owner_only: bool
    quiet_only: bool
    approval: bool | Callable[..., Awaitable[str]]
    confirm: str
    outside: bool
    words: tuple[str, ...]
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
    tools = {}
    for member in filter(callable, members):
        found = inspect.getattr_static(member, "tool", None)
        if isinstance(found, Tool | Exception):
            tools[member.__name__] = found
    return tools


def _describe(function: Callable[..., Any], options: Options) -> Tool:
    """Build a function's Tool from its signature and its docstring."""
    docstring = docstring_parser.google.parse(inspect.getdoc(function) or "")
    parameters = dict(inspect.signature(function, eval_str=True).parameters)
    takes_context = parameters.pop("ctx", None) is not None
    model = _arguments_model(function.__name__, list(parameters.values()), docstring)
    schema = plain_schema(model.model_json_schema())

    def check(arguments: JsonObject) -> JsonObject:
        given = {name: _in_declared_form(schema, name, value) for name, value in arguments.items() if value is not None}
        try:
            checked = model.model_validate(given)
        except ValidationError as error:
            names = ", ".join(parameters) or "none"
            raise ToolError(f"Bad arguments. {_problems(error)}. It takes: {names}.") from None
        values = [value for _field_name, value in checked]
        return dict(zip(parameters, values, strict=True))

    async def run(ctx: Context, /, **arguments: Any) -> Any:
        if takes_context:
            arguments["ctx"] = ctx
        if inspect.iscoroutinefunction(function):
            return await function(**arguments)
        result = await asyncio.to_thread(function, **arguments)
        if inspect.isawaitable(result):  # A plain decorator can hide an async function.
            return await result
        return result

    description = _one_line(docstring.description or function.__name__)
    return _validated(Tool(function.__name__, description, schema, run, check, **options))


def _in_declared_form(schema: JsonObject, name: str, value: object) -> object:
    """Take one text for a list of it, and a choice in any letter case."""
    declared = schema.get("properties", {}).get(name, {})
    if not isinstance(value, str):
        return value
    if declared.get("type") == "array" and not value.startswith("["):
        return [value]
    choices = declared.get("enum", [])
    alike = [choice for choice in choices if str(choice).lower() == value.strip().lower()]
    return alike[0] if len(alike) == 1 else value


def _validated(described: Tool) -> Tool:
    """Check the types of the options, which a plugin may get wrong. One that is None takes its default."""
    fields = {name: value for name, value in vars(described).items() if value is not None}
    try:
        return _TOOL_VALIDATOR.validate_python(fields)
    except ValidationError as error:
        raise TypeError(_problems(error)) from None


def _arguments_model(
    name: str, parameters: list[inspect.Parameter], docstring: docstring_parser.Docstring
) -> type[BaseModel]:
    """Build the model that validates a call's arguments."""
    if any(each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in parameters):
        raise TypeError("every argument needs a name of its own, so *args, **kwargs and / cannot be used")
    descriptions = {argument.arg_name: _one_line(argument.description or "") for argument in docstring.params}
    # Fields are numbered and aliased so that an argument may have any name, even one that pydantic reserves.
    fields = {
        f"argument{number}": _field(parameter, descriptions.get(parameter.name))
        for number, parameter in enumerate(parameters)
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    model: type[BaseModel] = create_model(name, __config__=config, **fields)
    return model


def _field(parameter: inspect.Parameter, description: str | None) -> Any:
    kind = str if parameter.annotation is parameter.empty else parameter.annotation
    if isinstance(parameter.default, FieldInfo):
        default: Any = parameter.default
    elif parameter.default is not parameter.empty:
        default = Field(parameter.default)
    elif NoneType in get_args(kind):
        default = Field(None)  # Null is left out of the schema, so leaving the argument out has to say it.
    else:
        default = Field()
    if description:
        return Annotated[kind, default, Field(alias=parameter.name, description=description)]
    return Annotated[kind, default, Field(alias=parameter.name)]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _problems(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        location = ".".join(map(str, problem["loc"]))
        problems.append(f"{location}: {problem['msg']}")
    return "; ".join(problems)
