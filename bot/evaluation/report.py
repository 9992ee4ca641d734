"""The scores of a run, as a table or as JSON."""

import json
from dataclasses import asdict, dataclass, field

from .cases import Suite
from .verdict import Grade, grade, verdict

SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class CaseResult:
    id: str
    kind: str
    passed: bool
    problems: list[str]
    calls: list[str]
    answer: str


@dataclass(frozen=True)
class Score:
    passed: int
    total: int
    percent: float


@dataclass
class Report:
    suite: Suite
    model: str
    planned: int  # How many cases were to be run.
    results: list[CaseResult] = field(default_factory=list)

    def score(self) -> Score:
        return _score(self.results)

    def scores_by_kind(self) -> dict[str, Score]:
        by_kind: dict[str, list[CaseResult]] = {}
        for result in self.results:
            by_kind.setdefault(result.kind, []).append(result)
        return {kind: _score(results) for kind, results in by_kind.items()}

    def verdict(self) -> str:
        scores = self.scores_by_kind()
        grades: dict[str, Grade] = {}
        for name, kind in self.suite.kinds.items():
            score = scores.get(name, _score([]))
            total = sum(case.kind == name for case in self.suite.cases)
            grades[kind.about] = grade(kind, score.passed, score.total, total)
        return verdict(grades)

    def as_json(self) -> str:
        fields = {
            "model": self.model,
            **asdict(self.score()),
            "not_run": self.planned - len(self.results),
            "kinds": self.scores_by_kind(),
            "verdict": self.verdict(),
            "cases": self.results,
        }
        return json.dumps(fields, indent=2, default=asdict)

    def as_table(self) -> str:
        lines = []
        for result in self.results:
            if not result.passed:
                lines += _describe_failure(result)
        lines += ["", self.model]
        scores = self.scores_by_kind() | {"all": self.score()}
        for kind, score in scores.items():
            lines.append(f"{kind:<12}{score.passed:>3} of {score.total:<3}{score.percent:>5.0f}%")
        return "\n".join([*lines, "", self.verdict()]).strip()


def _score(results: list[CaseResult]) -> Score:
    if not results:
        return Score(0, 0, 0.0)
    passed = sum(1 for result in results if result.passed)
    return Score(passed, len(results), round(100 * passed / len(results), 1))


def _describe_failure(result: CaseResult) -> list[str]:
    calls = ", ".join(result.calls) or "nothing"
    return [
        f"{result.id} ({result.kind})",
        *(f"  {problem[:SHOWN_CHARACTERS]}" for problem in result.problems),
        f"  it called: {calls[:SHOWN_CHARACTERS]}",
        f"  it said: {result.answer[:SHOWN_CHARACTERS]!r}",
    ]
