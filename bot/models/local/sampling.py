"""Choosing the temperature and top_p to send to a local server.

Ollama takes an omitted one to mean 1.0, even over the model's own, and that is too random for tool calls.
"""

import re
from collections.abc import Iterable

from .wire import ModelFacts, Page, Sampling

DEFAULT_TEMPERATURE = 0.3
DEFAULT_TOP_P = 0.9
# What llama.cpp, LM Studio, vLLM and SGLang put in a model's `owned_by`.
OTHER_OWNERS = ("llamacpp", "organization_owner", "vllm", "sglang")
# Fields that only llama.cpp, LM Studio or vLLM give.
OTHER_FIELDS = {"n_ctx", "max_context_length", "loaded_context_length", "max_model_len"}
PARAMETER = re.compile(r"^(temperature|top_p)[ \t]+(\d*\.?\d+)[ \t]*$", re.MULTILINE)


def may_be_ollama(facts: Iterable[ModelFacts]) -> bool:
    """True unless what the server says of a model shows another program, which keeps its owner's settings."""
    return not any(fact.get("owned_by") in OTHER_OWNERS or fact.keys() & OTHER_FIELDS for fact in facts)


def sampling_for(shown: Page) -> Sampling:
    """Take the model's own values from Ollama's /api/show, and the defaults for those that it lacks."""
    parameters = str(shown.get("parameters", ""))
    own = dict(PARAMETER.findall(parameters))
    return Sampling(
        temperature=float(own.get("temperature", DEFAULT_TEMPERATURE)),
        top_p=float(own.get("top_p", DEFAULT_TOP_P)),
    )
