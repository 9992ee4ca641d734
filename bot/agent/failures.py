"""Telling when a turn keeps failing in one way, so that further calls would only use up quota."""

import re
from collections import Counter

from bot.models.base import Call, Turn
from memory.transcripts import strings
from tools.kit.toolbox import Toolbox

MOST_SAME_ERRORS = 2
# An error that quotes another argument answers another attempt, and a second spelling deserves a third.
MOST_SIMILAR_ERRORS = 3
QUOTATION_OR_FIGURE = re.compile(r"“.*?”|\d+", re.DOTALL)


def repeated_failure(toolbox: Toolbox, turn: Turn) -> Call | None:
    """The call that ends a turn's calling, since its tool failed in that way in earlier steps too."""
    same: Counter[tuple[str, str]] = Counter()
    similar: Counter[tuple[str, str]] = Counter()
    for step in turn.steps:
        errors = {}
        patterns = {}
        for call in step.calls:
            if not call.result or not call.result.failed:
                continue
            tool = call.name if call.name in toolbox.tools else ""  # All made-up names are one mistake.
            error = str(call.result.response["error"])
            errors[tool, error] = call
            patterns[tool, _without_arguments(error, call)] = call
        same.update(errors.keys())
        similar.update(patterns.keys())
        ending = [call for key, call in errors.items() if same[key] >= MOST_SAME_ERRORS]
        ending += [call for key, call in patterns.items() if similar[key] >= MOST_SIMILAR_ERRORS]
        if ending:
            return ending[0]
    return None


def _without_arguments(error: str, call: Call) -> str:
    """An error without what it quotes of its call."""
    for text in sorted(strings([call.name, call.arguments]), key=len, reverse=True):
        if text in error:  # Which spares compiling a pattern for a file's whole content.
            error = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "", error)
    return QUOTATION_OR_FIGURE.sub("", error)
