"""The connection to a local server, and what the server says of its models."""

import asyncio
import re
from dataclasses import dataclass
from typing import cast

import httpx2
from cachetools import TTLCache

from tools.kit.http import tls_context

from ..base import ModelError, Trouble
from ..inline import fill_slots
from .sampling import may_be_ollama, sampling_for
from .wire import ModelFacts, Page, Sampling

SILENCE_SECONDS = 300  # A processor can take minutes to load a model and read a prompt.
LISTING_SECONDS = 5
SAMPLING_SECONDS = 600  # How long a model's own values are trusted not to have changed.
# The pages of Ollama and LM Studio, which load a model on demand and tell its context's size only after that.
ON_DEMAND_PATHS = {"/api/ps", "/api/v0/models"}
ON_DEMAND_DEFAULT_CONTEXT = 4096
DEFAULT_CONTEXT = 8192
SMALL_PARAMETERS = 3.5e9
SIZE_IN_A_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Description:
    """What a server says of one model."""

    context: int
    takes_tools: bool  # Its chat template has a place for them.
    is_small: bool  # It cannot be trusted to choose among many tools.
    counts_reply: bool  # It refuses a max_tokens that the context has no room for, as vLLM does.
    sampling: Sampling | None  # None where the server's own settings hold.


class Server:
    def __init__(self, url: str, key: str | None, context: int | None) -> None:
        self.url = url
        self._root = url.removesuffix("/v1")
        self._configured_context = context
        self._paths = {"/props", *ON_DEMAND_PATHS}  # Those that it lacks are asked for only once.
        self._sampling: TTLCache[str, Sampling] = TTLCache(100, SAMPLING_SECONDS)
        self.client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=4),
            event_hooks={"request": [fill_slots]},
            verify=tls_context(),
            trust_env=False,  # What is meant to stay at home does not go through a proxy.
        )
        if key:
            self.client.headers["Authorization"] = f"Bearer {key}"

    async def list_models(self) -> list[ModelFacts]:
        """List its models, or none if it has no list. Raises ModelError if it is down or refuses the key."""
        response = await self._get(f"{self.url}/models")
        if response.status_code in (401, 403):
            raise ModelError(Trouble.KEY)
        return _models_on(_read_page(response))

    async def describe(self, name: str) -> Description:
        """Ask what the server says of this model now. This also shows that the server is alive."""
        models = await self.list_models()
        pages = await self._fetch_pages()
        for page in pages.values():
            models += _models_on(page)
        props = pages.get("/props", Page())
        facts = _facts_about(name, models, props)
        sampling = None
        # All of its models are looked at, since some servers answer to a name that they do not list.
        if may_be_ollama([*facts, *models]):
            sampling = await self._ollama_sampling(name)
        return Description(
            context=self._context_size(facts),
            takes_tools=props.get("chat_template_caps", {}).get("supports_tools", True),
            is_small=0 < _parameter_count(name, facts) < SMALL_PARAMETERS,
            counts_reply=any(fact.get("max_model_len") for fact in facts),
            sampling=sampling,
        )

    async def _fetch_pages(self) -> dict[str, Page]:
        pages = {}
        for path in list(self._paths):
            response = await self._get(self._root + path)
            pages[path] = _read_page(response)
            says_nothing = response.is_success and pages[path].keys() <= {"error"}
            if response.is_client_error or says_nothing:
                self._paths.discard(path)
        return pages

    def _context_size(self, facts: list[ModelFacts]) -> int:
        if self._configured_context:
            return self._configured_context
        sizes = []
        for fact in facts:
            sizes.append(fact.get("n_ctx"))
            sizes.append(fact.get("max_model_len"))
            sizes.append(fact.get("context_length"))
            sizes.append(fact.get("loaded_context_length"))
        default = ON_DEMAND_DEFAULT_CONTEXT if self._paths & ON_DEMAND_PATHS else DEFAULT_CONTEXT
        return min(filter(None, sizes), default=default)

    async def _ollama_sampling(self, name: str) -> Sampling:
        """Ask for the model's own values. Behind a proxy that passes only /v1, the defaults stand in."""
        sampling = self._sampling.get(name)
        if sampling:
            return sampling
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                response = await self.client.post(f"{self._root}/api/show", json={"model": name})
        except (httpx2.HTTPError, TimeoutError):
            return sampling_for(Page())
        sampling = sampling_for(_read_page(response))
        # A refusal by Ollama itself is not remembered, since it may still be fetching the model.
        if response.is_success or "/api/ps" not in self._paths:
            self._sampling[name] = sampling
        return sampling

    async def _get(self, url: str) -> httpx2.Response:
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                return await self.client.get(url)
        except (httpx2.HTTPError, TimeoutError):
            raise ModelError(Trouble.BUSY) from None


def _read_page(response: httpx2.Response) -> Page:
    """Read a reply's JSON object. An error, or anything else, reads as an empty page."""
    if not response.is_success:
        return Page()
    try:
        page = response.json()
    except ValueError:
        return Page()
    return cast(Page, page) if isinstance(page, dict) else Page()


def _models_on(page: Page) -> list[ModelFacts]:
    entries = page.get("data") or page.get("models") or []
    return [entry for entry in entries if isinstance(entry, dict)]


def _parameter_count(name: str, facts: list[ModelFacts]) -> float:
    """A model's size, by its server's word or else by its name, such as "qwen3:1.7b". 0 if neither tells."""
    for fact in facts:
        if fact.get("n_params"):
            return fact["n_params"] or 0
    told = [str((fact.get("details") or {}).get("parameter_size", "")) for fact in facts]
    sizes = SIZE_IN_A_NAME.findall(" ".join([*told, name]))
    return max((float(number) * (1e9 if unit in "bB" else 1e6) for number, unit in sizes), default=0)


def _facts_about(name: str, models: list[ModelFacts], props: Page) -> list[ModelFacts]:
    facts = [props.get("default_generation_settings")]
    for model in models:
        if model.get("id", model.get("name")) in (name, f"{name}:latest"):
            facts.append(model)
            facts.append(model.get("meta"))
    return [fact for fact in facts if isinstance(fact, dict)]
