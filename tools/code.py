"""Running code in Gemini's sandbox. None of it runs on this host."""

from typing import Any

from .kit.changes import changing
from .kit.context import Context
from .kit.errors import ToolError
from .kit.language import N_
from .kit.messages import File, Outgoing
from .kit.tool import tool

INSTRUCTION = "Do the task by writing and running Python. Print the results, and show any chart with matplotlib."
MOST_PICTURES = 10


@tool(
    example=N_("Simulate 10,000 rolls of two dice and plot the sums."),
    status=N_("Running code"),
    needs=("GEMINI_API_KEY",),
    outside=True,
    timeout=120,
)
async def run_code(ctx: Context, task: str) -> dict[str, Any]:
    """Have Python written and run in a sandbox with no network or files. Its charts are sent to the chat.

    Args:
        task: What to compute, with all the data.
    """
    if not ctx.services.research:
        raise ToolError("Running code needs a Gemini model in CHAT_MODELS.")
    body = {
        "systemInstruction": {"parts": [{"text": INSTRUCTION}]},
        "contents": [{"role": "user", "parts": [{"text": task}]}],
        "tools": [{"codeExecution": {}}],
    }
    reply = await ctx.services.research(ctx.user.id, "code", body)
    parts = (reply.get("candidates") or [{}])[0].get("content", {}).get("parts", [])

    def each(kind: str) -> list[Any]:
        return [part[kind] for part in parts if kind in part and not part.get("thought")]

    if not (runs := each("codeExecutionResult")):
        raise ToolError("No code was run. Describe the computation more exactly.")
    pictures = [blob for blob in each("inlineData") if blob["mimeType"].startswith("image/")][:MOST_PICTURES]
    output = {
        "pictures_sent": len(pictures),
        "summary": "".join(each("text")),
        "runs": [{"worked": run.get("outcome") == "OUTCOME_OK", "printed": run.get("output", "")} for run in runs],
        "code": [code.get("code") for code in each("executableCode")],
    }
    async with changing(ctx, acts=False) as change:
        for blob in pictures:
            await change.send(
                Outgoing(file=File(f"chart.{blob['mimeType'].removeprefix('image/')}", blob["data"], "photo"))
            )
        return change.done(output)
