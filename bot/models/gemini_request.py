"""Writing the body of a request to Gemini, as the API spells it."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

from memory.json_types import JsonObject

from .base import Blob, Call, Prompt, Step, Turn
from .inline import slot_for

UNSIGNED = "skip_thought_signature_validator"


class Content(TypedDict, total=False):
    role: Literal["user", "model"]
    parts: list[JsonObject]  # The model's own go back as they came, with whatever fields they have.


class GenerationConfig(TypedDict, total=False):
    thinkingConfig: dict[str, str]
    responseMimeType: str
    responseJsonSchema: JsonObject
    responseModalities: list[str]
    speechConfig: JsonObject


class Body(TypedDict, total=False):
    systemInstruction: Content
    contents: list[Content]
    generationConfig: GenerationConfig
    tools: list[JsonObject]
    toolConfig: JsonObject


def request_body(prompt: Prompt, model: str, has_thinking_levels: bool) -> Body:
    contents: list[Content] = []
    for turn in prompt.history:
        contents += _contents(turn, model)
    contents += _contents(prompt.turn, model, prompt.media, is_current=True)
    config = GenerationConfig()
    if has_thinking_levels:
        config["thinkingConfig"] = {"thinkingLevel": "low"}
    if prompt.schema:
        config["responseMimeType"] = "application/json"
        config["responseJsonSchema"] = prompt.schema
    body = Body(systemInstruction={"parts": [{"text": prompt.system}]}, contents=contents, generationConfig=config)
    if prompt.tools:
        declarations = [
            {"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}
            for tool in prompt.tools
        ]
        body["tools"] = [{"functionDeclarations": declarations}]
        if not prompt.may_call:
            body["toolConfig"] = {"functionCallingConfig": {"mode": "NONE"}}
    return body


def _contents(turn: Turn, model: str, media: Sequence[Blob] = (), is_current: bool = False) -> Iterator[Content]:
    files = [{"inlineData": {"mimeType": blob.mime, "data": slot_for(blob)}} for blob in media]
    yield {"role": "user", "parts": [*_text_parts(turn.context), *files, *_text_parts(turn.text)]}
    for step in turn.steps:
        parts = _model_parts(step, model, is_current)
        if parts:
            yield {"role": "model", "parts": parts}
        if step.calls:
            yield {"role": "user", "parts": [_result_part(call) for call in step.calls]}


def _model_parts(step: Step, model: str, is_current: bool) -> list[JsonObject]:
    if step.model == model and step.native:
        return step.native
    calls = [_call_part(call) for call in step.calls]
    if calls and is_current:
        calls[0]["thoughtSignature"] = UNSIGNED  # Another model took this step.
    return _text_parts(step.text) + calls


def _text_parts(text: str) -> list[JsonObject]:
    if not text:
        return []
    return [{"text": text}]


def _call_part(call: Call) -> JsonObject:
    return {"functionCall": {**_name_and_id(call), "args": call.arguments}}


def _result_part(call: Call) -> JsonObject:
    assert call.result
    response = call.result.response
    text = json.dumps(response, ensure_ascii=False)
    if '"$ref"' in text:  # Gemini would try to follow it.
        response = {"output": text}
    return {"functionResponse": {**_name_and_id(call), "response": response}}


def _name_and_id(call: Call) -> dict[str, str]:
    if call.id:
        return {"name": call.name, "id": call.id}
    return {"name": call.name}
