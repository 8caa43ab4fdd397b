"""What an experiment can say about its grid before any cell is computed."""

from __future__ import annotations

from dataclasses import dataclass

from sweeps.errors import InputError
from sweeps.experiments.base import Theory
from sweeps.isolation.runner import Runners
from sweeps.studies import questions
from sweeps.studies.study import Study
from sweeps.usercode.bundle import gather
from sweeps.usercode.reads import Read


@dataclass(frozen=True)
class Survey:
    """Lists in the store's order, measures last; empty if the experiment has nothing to say."""

    obstacles: list[str]
    """Over the grid without its seeds."""
    theories: list[Theory]
    """Over the curves."""
    reads: frozenset[Read]
    """The files that loading and asking the experiment read."""


def survey_of(study: Study, runners: Runners) -> Survey:
    """Ask the experiment about its grid, and refuse one that has no admissible cell."""
    experiment, theories = study.experiment, []
    question = experiment, study.declaration, study.labels
    with study.blamed():
        with runners.lease(study.bundle) as runner:
            obstacles = runner.ask(questions.obstacles, *question)
            if experiment.offers("theory") and not experiment.theory_code():
                theories = runner.ask(questions.theories, *question)
            reads = frozenset(runner.reads)
        if experiment.theory_code():  # In a runner of its own, so that its files are not tracked.
            bundle = gather(study.bundle.root, experiment.theory_code())
            theories = runners.ask(bundle, questions.theories, *question)
    if obstacles and all(obstacles):
        raise all_inadmissible(study, obstacles[0])
    return Survey(obstacles, theories, reads)


def all_inadmissible(study: Study, reason: str) -> InputError:
    """The error for an experiment that has nothing to compute."""
    return InputError(
        f"{study.source}: experiments.{study.name}: every cell is inadmissible: {reason}"
    )
