"""Replays every entry, and then has kopt launch samples: by itself, and under compute-sanitizer."""

from collections.abc import Sequence
from functools import partial

from ..kopt import Kopt
from ..outcome import Outcome, Status, is_selected
from ..session import Session
from ..workers import Job
from . import direct, sanitizer
from .item import Item
from .replay import replay

SANITIZED_SHARE = 4  # Each tool takes this many times fewer launches than kopt alone.


def sample(items: Sequence[Item], count: int) -> list[Item]:
    """Items from all over the list, half of them specialised entries where there are that many."""

    def spread(some: list[Item], count: int) -> list[Item]:
        count = min(count, len(some))
        return [some[at * len(some) // count] for at in range(count)]

    planned = spread([item for item in items if item.entry != item.general], (count + 1) // 2)
    return planned + spread([item for item in items if item.entry == item.general], count - len(planned))


def run(session: Session, kopt: Kopt, index: Sequence[Item], count: int, deadline: float) -> list[Outcome]:
    """The outcomes of the packed items. kopt itself launches `count` of them."""
    chosen = [item for item in index if is_selected(item.name, session.only)]
    items = [item for item in chosen if not item.status]
    outcomes = [Outcome(item.group, item.name, item.entry, item.status, item.detail) for item in chosen if item.status]
    jobs = [Job(item.group, item.name, item.entry, partial(replay, session, kopt, item)) for item in items]
    outcomes += session.run(jobs, deadline)
    if not items or not count:
        return outcomes

    jobs = [Job(tool, "a planted fault", "", partial(sanitizer.try_tool, session, kopt)) for tool in sanitizer.TOOLS]
    jobs += [
        Job("kopt run", item.name, item.entry, partial(direct.launch, kopt, item)) for item in sample(items, count)
    ]
    outcomes += (launched := session.run(jobs, deadline))

    jobs = []
    for tool in (each.group for each in launched if each.group in sanitizer.TOOLS and each.status == Status.PASSED):
        # racecheck sees only shared memory.
        suited = [item for item in items if tool != "racecheck" or ".shared" in item.recording(kopt.bundle)["ptx"]]
        some = sample(suited, max(count // SANITIZED_SHARE, 1))
        jobs += [Job(tool, item.name, item.entry, partial(sanitizer.launch, kopt, item)) for item in some]
    return outcomes + session.run(jobs, deadline)
