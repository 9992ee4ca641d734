"""Writing the body of a request to a local model."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from enum import Enum, auto
from itertools import count

from pydantic_core import to_json

from tools.kit.tool import Tool

from ..base import Blob, Call, Prompt, Step, Turn
from ..inline import slot_for
from . import guided
from .examples import example_call
from .functiongemma import STOPS, TRIGGER
from .prompt_trimming import fit_to_context
from .server import Description
from .wire import ChatRequest, Declaration, ImagePart, Message, TextPart, ToolCall

LONGEST_REPLY = 8192  # tokens
FUNCTIONGEMMA = re.compile("function.?gemma", re.IGNORECASE)
WRITTEN_TOOLS = """

Tools, one a line:
{tools}
To use one, write only <tool_call>{{"name": "its name", "arguments": {{...}}}}</tool_call> and wait for the result."""


class Option(Enum):
    """A part of a request that a server may refuse, and that can be left out."""

    TOOLS = auto()
    MAX_TOKENS = auto()
    SAMPLING = auto()
    SCHEMA = auto()


class Style(Enum):
    """How earlier calls and answers are written."""

    NATIVE = auto()
    TAGGED = auto()
    GUIDED = auto()


def request_body(
    prompt: Prompt, best_tools: Sequence[Tool], model: str, description: Description, context: int, refused: Set[Option]
) -> ChatRequest:
    """Write the request, cut to this context. Tools, calls and results go in plain text if the template lacks them."""
    tools_as_text = Option.TOOLS in refused or not description.takes_tools
    is_functiongemma = bool(FUNCTIONGEMMA.search(model))
    prompt = replace(prompt, system=_system_text(prompt, is_functiongemma))
    few_tools = is_functiongemma or description.is_small
    prompt, reply_room = fit_to_context(prompt, context, best_tools, few_tools=few_tools)
    is_guided = tools_as_text and bool(prompt.tools) and Option.SCHEMA not in refused and not is_functiongemma
    body = ChatRequest(model=model, stream=True, stream_options={"include_usage": True})
    # A server that counts the reply stops at its context's end by itself, and we stop reading before that.
    if not description.counts_reply and Option.MAX_TOKENS not in refused:
        body["max_tokens"] = min(reply_room, prompt.longest or LONGEST_REPLY)
    if description.sampling and Option.SAMPLING not in refused:
        body["temperature"] = description.sampling["temperature"]
        body["top_p"] = description.sampling["top_p"]
    system = prompt.system
    # Ollama ignores tool_choice, so a model that may not call has been left no tools.
    declarations = [_declaration(tool, is_functiongemma, description.is_small) for tool in prompt.tools]
    if declarations and tools_as_text:
        instruction = guided.INSTRUCTION if is_guided else WRITTEN_TOOLS
        system += instruction.format(tools="\n".join(map(_json, declarations)))
    elif declarations:
        body["tools"] = [{"type": "function", "function": declaration} for declaration in declarations]
    if is_functiongemma:
        body["stop"] = STOPS
    schema = guided.reply_schema(prompt.tools) if is_guided else prompt.schema
    if schema and Option.SCHEMA not in refused:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    style = Style.NATIVE
    if tools_as_text:
        style = Style.GUIDED if is_guided else Style.TAGGED
    body["messages"] = [Message(role="system", content=system), *_conversation(prompt, style)]
    return body


def _system_text(prompt: Prompt, is_functiongemma: bool) -> str:
    if is_functiongemma and prompt.tools:
        return TRIGGER  # It was trained on this sentence alone.
    if prompt.schema and not prompt.history:  # Otherwise examples show it.
        return f"{prompt.system}\n\nReply in JSON of this schema: {_json(prompt.schema)}"
    return prompt.system


def _declaration(tool: Tool, is_functiongemma: bool, is_small: bool) -> Declaration:
    arguments = dict(tool.parameters.get("properties", {}))
    for name, schema in arguments.items():
        if is_functiongemma and "enum" in schema:  # Ollama's prompt for it leaves the choices out.
            choices = ", ".join(map(str, schema["enum"]))
            description = f"{schema.get('description', '')} One of: {choices}."
            arguments[name] = schema | {"description": description.strip()}
    parameters = tool.parameters | {"properties": arguments}
    text = tool.description
    if is_small and not is_functiongemma:
        text += example_call(tool)
    return Declaration(name=tool.name, description=text, parameters=parameters)


def _conversation(prompt: Prompt, style: Style) -> Iterator[Message]:
    """Write the history and the turn. Strict templates want roles to alternate, so a note joins the next message."""
    unanswered: list[str] = []
    call_numbers = count()
    for turn in prompt.history:
        unanswered += filter(None, [turn.context, turn.text])
        if turn.steps:
            yield Message(role="user", content="\n".join(unanswered))
            yield from _steps(turn, call_numbers, style)
            unanswered = []
    context = "\n".join([*unanswered, prompt.turn.context]).strip()
    images = [_image(blob) for blob in prompt.media]
    texts = [TextPart(type="text", text=text) for text in (context, prompt.turn.text) if text]
    yield Message(role="user", content=[*images, *texts])
    yield from _steps(prompt.turn, call_numbers, style)


def _image(blob: Blob) -> ImagePart:
    return ImagePart(type="image_url", image_url={"url": f"data:{blob.mime};base64,{slot_for(blob)}"})


def _steps(turn: Turn, call_numbers: Iterator[int], style: Style) -> Iterator[Message]:
    for step in turn.steps:
        if not step.calls:
            words = _json({guided.ANSWER: step.text}) if style is Style.GUIDED else step.text
            yield Message(role="assistant", content=words)
        elif style is Style.NATIVE:
            yield from _native_calls(step, call_numbers)
        else:
            yield from _calls_as_text(step, style)


def _calls_as_text(step: Step, style: Style) -> list[Message]:
    calls = []
    results = []
    for call in step.calls:
        written = _json({"name": call.name, "arguments": call.arguments})
        calls.append(written if style is Style.GUIDED else f"<tool_call>{written}</tool_call>")
        results.append(f"<tool_response>{_result_text(call)}</tool_response>")
    return [
        Message(role="assistant", content="\n".join([step.text, *calls]).strip()),
        Message(role="user", content="\n".join(results)),
    ]


def _native_calls(step: Step, call_numbers: Iterator[int]) -> list[Message]:
    calls = []
    results = []
    for call in step.calls:
        call_id = f"call{next(call_numbers):05}"  # Mistral's template wants nine characters.
        arguments = _json(call.arguments)
        calls.append(ToolCall(id=call_id, type="function", function={"name": call.name, "arguments": arguments}))
        results.append(Message(role="tool", tool_call_id=call_id, name=call.name, content=_result_text(call)))
    return [Message(role="assistant", content=step.text, tool_calls=calls), *results]


def _result_text(call: Call) -> str:
    return _json(call.result.response if call.result else None)


def _json(value: object) -> str:
    return to_json(value).decode()
