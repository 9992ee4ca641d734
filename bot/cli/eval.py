"""scrubjay eval, and its report."""

import json
from typing import Any

from rich.console import Console
from rich.text import Text

from bot.config import Settings, StartError
from bot.evaluation.cases import load_suite
from bot.evaluation.runner import Examiner
from bot.models.base import ModelError
from bot.models.providers import Providers

from .launch import launched

STOPPED_BY = {
    "CREDIT": "has no prepaid credit left",
    "STALLED": "stops in mid-answer",
    "SILENT": "does not answer in time",
    "BUSY": "is overloaded or out of reach",
    "MINUTE_QUOTA": "stays over its quota",
    "DAY_QUOTA": "has used up today's quota",
    "KEY": "refuses the key",
    "RETIRED": "is not offered",
}


@launched
async def evaluate(settings: Settings, model: str, only: set[str], at_least: float, as_json: bool) -> None:
    suite, console = load_suite(), Console(stderr=True, markup=False, highlight=False)
    if unknown := only - {name for case in suite.cases for name in (case.id, case.kind)}:
        kinds = ", ".join(dict.fromkeys(case.kind for case in suite.cases))
        raise StartError(f"--only {min(unknown)} is no kind or case. The kinds are: {kinds}.")
    cases = [case for case in suite.cases if not only or only & {case.id, case.kind}]
    providers = Providers(settings.model_copy(update={"chat_models": [model]}) if model else settings)
    await providers.check()
    examiner, outcomes, stopped = Examiner(settings, providers, suite), [], ""
    try:
        with console.status("") as spinner:
            for number, case in enumerate(cases, 1):
                outcome = await examiner.examine(case, lambda text, status="": spinner.update(Text(status)))
                outcomes.append(vars(outcome))
                console.print(f"{number}/{len(cases)} {case.id}: {'passed' if outcome.passed else 'FAILED'}")
    except ModelError as error:
        stopped = f"Stopped after {len(outcomes)} of {len(cases)}: {examiner.name} {STOPPED_BY[error.trouble.name]}."
    kinds_run = dict.fromkeys(outcome["kind"] for outcome in outcomes)
    report = {"model": examiner.name, **_score(outcomes), "not_run": len(cases) - len(outcomes)}
    report["kinds"] = {kind: _score([each for each in outcomes if each["kind"] == kind]) for kind in kinds_run}
    report["cases"] = outcomes
    print(json.dumps(report, indent=2) if as_json else _table(report))
    if stopped or report["percent"] < at_least:
        raise StartError(stopped or f"The score is below {at_least:g}%.")


def _score(outcomes: list[dict[str, Any]]) -> dict[str, Any]:
    passed = sum(outcome["passed"] for outcome in outcomes)
    return {"passed": passed, "total": len(outcomes), "percent": round(100 * passed / (len(outcomes) or 1), 1)}


def _table(report: dict[str, Any]) -> str:
    lines = []
    for case in (case for case in report["cases"] if not case["passed"]):
        lines += [f"{case['id']} ({case['kind']})", *(f"  {problem[:200]}" for problem in case["problems"])]
        lines += [f"  it called: {', '.join(case['calls'])[:200] or 'nothing'}", f"  it said: {case['answer'][:200]!r}"]
    lines += ["", report["model"]]
    for kind, score in (report["kinds"] | {"all": report}).items():
        lines.append(f"{kind:<12}{score['passed']:>3} of {score['total']:<3}{score['percent']:>5.0f}%")
    return "\n".join(lines).strip()
