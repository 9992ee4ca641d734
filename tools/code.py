"""Running code in Gemini's sandbox. None of it runs on this host."""

from typing import TypedDict

from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.messages import Outgoing
from tools.kit.results import ToolResult
from tools.kit.tool import tool

MOST_PICTURES = 10
ABILITY = Ability("run_code", "🎲", N_("Simulations and plots"), N_("Plot 1,000 rolls of two dice"))


class ProgramOutput(TypedDict):
    worked: bool
    printed: str


class CodeResult(TypedDict):
    pictures_sent: int
    summary: str
    runs: list[ProgramOutput]
    code: list[str]


@tool(
    example=N_("Simulate 10,000 rolls of two dice and plot the sums."),
    status=N_("Running code"),
    needs=("GEMINI_API_KEY",),
    outside=True,
    timeout=120,
)
async def run_code(ctx: Context, task: str) -> ToolResult[CodeResult]:
    """Have Python written and run in a sandbox with no network or files. Its charts are sent to the chat.

    Args:
        task: What to compute, with all the data.
    """
    if not ctx.services.research:
        raise ToolError("Running code needs a Gemini model in CHAT_MODELS.", hint="Do not try again.")
    run = await ctx.services.research.run_code(ctx.user.id, task)
    if not run.outputs:
        raise ToolError("No code was run. Describe the computation more exactly.")
    pictures = run.pictures[:MOST_PICTURES]
    output: CodeResult = {
        "pictures_sent": len(pictures),
        "summary": run.summary,
        "runs": [ProgramOutput(worked=each.worked, printed=each.printed) for each in run.outputs],
        "code": run.programs,
    }
    async with changing(ctx, acts=False) as change:
        for picture in pictures:
            await change.send(Outgoing(file=picture))
        return change.done(output)
