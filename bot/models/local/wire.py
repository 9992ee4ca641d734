"""The JSON that we exchange with a local server, as far as we use it.

Nothing is validated. Servers differ in what they leave out or set to null, so a reader allows for both.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from memory.json_types import JsonObject


class ModelFacts(TypedDict, total=False):
    """What one of a server's pages says of one model."""

    id: str
    name: str  # Ollama's word for the id
    owned_by: str
    meta: "ModelFacts | None"  # llama.cpp
    n_ctx: int | None  # llama.cpp
    n_params: int | None  # llama.cpp
    details: dict[str, object] | None  # Ollama
    max_model_len: int | None  # vLLM
    context_length: int | None  # Ollama
    loaded_context_length: int | None  # LM Studio
    max_context_length: int | None  # LM Studio


class TemplateAbilities(TypedDict, total=False):
    supports_tools: bool


class Page(TypedDict, total=False):
    """Any of the pages on which a server describes itself. Each has only a few of these fields."""

    data: list[ModelFacts] | None  # /v1/models, and LM Studio's /api/v0/models
    models: list[ModelFacts] | None  # Ollama's /api/ps
    parameters: str  # Ollama's /api/show
    default_generation_settings: ModelFacts  # llama.cpp's /props
    chat_template_caps: TemplateAbilities  # llama.cpp's /props


class Function(TypedDict, total=False):
    name: str | None
    arguments: str | JsonObject | None  # Some servers send the object itself, in place of its text.


class ToolCall(TypedDict, total=False):
    """A whole call in a request, or a fragment of one in a reply."""

    index: int | None
    id: str | None
    type: Literal["function"]
    function: Function | None


class Delta(TypedDict, total=False):
    content: str | None
    reasoning_content: str | None
    reasoning: str | None
    tool_calls: list[ToolCall] | None


class Choice(TypedDict, total=False):
    delta: Delta | None
    finish_reason: str | None


class Usage(TypedDict, total=False):
    prompt_tokens: int | None
    completion_tokens: int | None


class Chunk(TypedDict, total=False):
    """One event of a streamed reply."""

    choices: list[Choice] | None
    usage: Usage | None
    error: object


class TextPart(TypedDict):
    type: Literal["text"]
    text: str


class ImageUrl(TypedDict):
    url: str


class ImagePart(TypedDict):
    type: Literal["image_url"]
    image_url: ImageUrl


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[ImagePart | TextPart]
    tool_calls: NotRequired[list[ToolCall]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]


class Declaration(TypedDict):
    name: str
    description: str
    parameters: JsonObject


class DeclaredTool(TypedDict):
    type: Literal["function"]
    function: Declaration


class Sampling(TypedDict):
    temperature: float
    top_p: float


class ChatRequest(TypedDict, total=False):
    model: str
    stream: bool
    stream_options: dict[str, bool]
    max_tokens: int
    temperature: float
    top_p: float
    tools: list[DeclaredTool]
    stop: Sequence[str]
    response_format: JsonObject
    messages: list[Message]
