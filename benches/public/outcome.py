"""What became of a file or a case, and how that is printed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from benches.toolchain import ProcessError


class Verdict(Enum):
    """What became of a file or a case."""

    PASSED = "passed"
    REFUSED = "refused"
    FAILED = "crashed, faulted or did not assemble"
    WRONG = "wrong"
    UNLAUNCHABLE = "not launchable"
    IMAGES = "left out: images or samplers"
    INVALID = "left out: clang rejects it"
    UNCHECKED = "left out: nothing to compare with"

    @property
    def counts(self) -> bool:
        """Whether it belongs in the total."""
        return not self.value.startswith("left out")


@dataclass(frozen=True)
class Outcome:
    """A verdict on something named. Outcomes are grouped by their cause."""

    name: str
    verdict: Verdict
    cause: str = ""
    detail: str = ""

    @classmethod
    def failed(cls, name: str, error: ProcessError) -> "Outcome":
        """The outcome of a launch that kopt does not finish."""
        return cls(name, Verdict.FAILED, error.finished.cause(), error.finished.first_error())


def report(what: str, outcomes: Sequence[Outcome], verbose: bool) -> bool:
    """Prints the outcomes by verdict and cause, and says whether none is a fault."""
    counted = sum(outcome.verdict.counts for outcome in outcomes)
    passed = sum(outcome.verdict == Verdict.PASSED for outcome in outcomes)
    print(f"{what}: {passed} of {counted} passed ({100 * passed / max(counted, 1):.1f}%)")
    for verdict in list(Verdict)[1:]:
        causes = defaultdict(list)
        for outcome in outcomes:
            if outcome.verdict == verdict:
                causes[outcome.cause].append(outcome)
        if causes:
            print(f"{verdict.value}: {sum(map(len, causes.values()))}")
        for cause, group in sorted(causes.items(), key=lambda entry: -len(entry[1])):
            if cause and (verbose or verdict.counts):
                print(f"  {len(group)}  {cause}")
            shown = None if verbose or verdict == Verdict.WRONG else 2 * verdict.counts
            for outcome in group[:shown]:
                print(f"      {outcome.name}  {outcome.detail.removesuffix(cause)}".rstrip())
    return all(outcome.verdict not in (Verdict.WRONG, Verdict.FAILED) for outcome in outcomes)
