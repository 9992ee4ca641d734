"""Gemini's built-in tools: Google Search and the sandbox for code."""

import html
import re
from datetime import date
from urllib.parse import quote_plus

from google.genai import types

from tools.kit.http import ServiceError
from tools.kit.messages import File
from tools.kit.research import CodeOutput, CodeRun, GroundedAnswer, Link

from .base import ModelError
from .gemini import Gemini
from .gemini_request import Body

SEARCH_INSTRUCTION = (
    "Search the web, then answer briefly, in the language of the question, as plain text without Markdown."
)
CODE_INSTRUCTION = "Do the task by writing and running Python. Print the results, and show any chart with matplotlib."
SUGGESTION = re.compile(r'<a\b[^>]*\bhref="([^"]+)"[^>]*>([^<]+)</a>')


class GeminiResearcher:
    def __init__(self, model: Gemini) -> None:
        self._model = model

    async def search(self, user: int, query: str, today: date) -> GroundedAnswer | None:
        candidate = await self._ask(user, "search", f"{SEARCH_INSTRUCTION} Today is {today}.", query, "googleSearch")
        grounding = candidate.grounding_metadata or types.GroundingMetadata()
        text = "".join(part.text or "" for part in _parts(candidate))
        pages = [chunk.web for chunk in grounding.grounding_chunks or [] if chunk.web]
        sources = {page.uri: Link(page.title or page.uri, page.uri) for page in pages if page.uri}
        if not text.strip() or not (sources or grounding.web_search_queries):
            return None
        is_cut = candidate.finish_reason is types.FinishReason.MAX_TOKENS
        return GroundedAnswer(text, list(sources.values()), _suggestions(grounding), is_cut)

    async def run_code(self, user: int, task: str) -> CodeRun:
        candidate = await self._ask(user, "code", CODE_INSTRUCTION, task, "codeExecution")
        parts = _parts(candidate)
        text = "".join(part.text or "" for part in parts)
        run = CodeRun(text, programs=[], outputs=[], pictures=[])
        for part in parts:
            result = part.code_execution_result
            blob = part.inline_data
            if part.executable_code:
                run.programs.append(part.executable_code.code or "")
            if result:
                run.outputs.append(CodeOutput(result.outcome is types.Outcome.OUTCOME_OK, result.output or ""))
            if blob and blob.data and blob.mime_type and blob.mime_type.startswith("image/"):
                run.pictures.append(File(f"chart.{blob.mime_type.removeprefix('image/')}", blob.data, "photo"))
        return run

    async def _ask(self, user: int, purpose: str, instruction: str, text: str, tool: str) -> types.Candidate:
        body: Body = {
            "systemInstruction": {"parts": [{"text": instruction}]},
            "contents": [{"role": "user", "parts": [{"text": text}]}],
            "tools": [{tool: {}}],
        }
        try:
            reply = await self._model.request(user, purpose, body)
        except ModelError as error:
            raise ServiceError("Gemini", error.status) from None
        return reply.candidates[0] if reply.candidates else types.Candidate()


def _parts(candidate: types.Candidate) -> list[types.Part]:
    """A reply's parts, without its reasoning."""
    content = candidate.content or types.Content()
    return [part for part in content.parts or [] if not part.thought]


def _suggestions(grounding: types.GroundingMetadata) -> list[Link]:
    entry_point = grounding.search_entry_point or types.SearchEntryPoint()
    chips = SUGGESTION.findall(entry_point.rendered_content or "")
    if chips:
        return [Link(html.unescape(words), html.unescape(url)) for url, words in chips]
    searched = filter(None, grounding.web_search_queries or [])
    return [Link(words, f"https://www.google.com/search?q={quote_plus(words)}") for words in searched]
