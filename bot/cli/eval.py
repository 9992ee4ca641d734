"""scrubjay eval."""

from rich.console import Console
from rich.text import Text

from bot.config import Settings, StartError
from bot.evaluation.cases import Case, Suite, load_suite
from bot.evaluation.report import Report
from bot.evaluation.runner import Examiner
from bot.models.base import ModelError
from bot.models.providers import Providers
from bot.models.troubles import TROUBLE_WORDS

from .launch import launched


@launched
async def evaluate(settings: Settings, model: str, only: set[str], at_least: float, as_json: bool) -> None:
    suite = load_suite()
    cases = _select_cases(suite, only)
    chosen = settings.model_copy(update={"chat_models": [model]}) if model else settings
    providers = Providers(chosen)
    await providers.check()
    examiner = Examiner(settings, providers, suite)
    report = Report(suite, examiner.name, planned=len(cases))
    stopped = ""
    try:
        await _run_cases(examiner, cases, report)
    except ModelError as error:
        reason = f"{examiner.name} {TROUBLE_WORDS[error.trouble]}"
        stopped = f"Stopped after {len(report.results)} of {len(cases)}: {reason}."
    print(report.as_json() if as_json else report.as_table())
    if stopped:
        raise StartError(stopped)
    if report.score().percent < at_least:
        raise StartError(f"The score is below {at_least:g}%.")


def _select_cases(suite: Suite, only: set[str]) -> list[Case]:
    if not only:
        return suite.cases
    kinds = dict.fromkeys(case.kind for case in suite.cases)
    ids = {case.id for case in suite.cases}
    unknown = only.difference(kinds, ids)
    if unknown:
        raise StartError(f"--only {min(unknown)} is no kind or case. The kinds are: {', '.join(kinds)}.")
    return [case for case in suite.cases if case.id in only or case.kind in only]


async def _run_cases(examiner: Examiner, cases: list[Case], report: Report) -> None:
    """Add each case's result to the report as it comes, and show the progress."""
    console = Console(stderr=True, markup=False, highlight=False)
    with console.status("") as spinner:

        def show_status(text: str, status: str = "") -> None:
            spinner.update(Text(status))

        for number, case in enumerate(cases, 1):
            result = await examiner.examine(case, show_status)
            report.results.append(result)
            verdict = "passed" if result.passed else "FAILED"
            console.print(f"{number}/{len(cases)} {case.id}: {verdict}")
