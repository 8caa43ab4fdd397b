"""A study: an experiment together with its grid and its files."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from storage.groups import Values, plain
from sweeps.errors import InputError, blamed
from sweeps.experiments.axes import Declaration, Role
from sweeps.experiments.base import Experiment, Sources
from sweeps.experiments.registry import experiment_of
from sweeps.isolation.runner import Runners
from sweeps.spec.labels import Label
from sweeps.spec.model import ExperimentTable
from sweeps.studies import questions
from sweeps.usercode.bundle import Bundle, gather

MOST_ENTRIES = 20_000_000
"""For one experiment. The driver holds them all, at up to 100 bytes each."""


@dataclass(frozen=True)
class Study:
    """An experiment, and the entries that are requested of it."""

    name: str
    source: str
    """The spec or the store that it comes from, for messages."""
    table: ExperimentTable
    experiment: Experiment
    bundle: Bundle
    declaration: Declaration
    labels: dict[str, list[Label]]
    """Of every axis, in the store's order."""

    def labels_of(self, *roles: Role) -> dict[str, list[Label]]:
        """The labels of the axes that have one of these roles."""
        return {name: self.labels[name] for name in self.declaration.names(*roles)}

    @property
    def grid(self) -> dict[str, list[Label]]:
        """The labels of the axes that tell cells apart."""
        return self.labels_of(Role.CURVE, Role.SIZE, Role.SEED)

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        """Report faults as those of this experiment's table."""
        return blamed(self.source, f"experiments.{self.name}")


def axes_of(study: Study, labels: Mapping[str, Sequence[Label]] | None = None) -> dict[str, Values]:
    """A study's labels, or the given ones, as the store keeps them: float64 unless they count."""
    axes = {}
    for name, values in (study.labels if labels is None else labels).items():
        axis, declared = plain(values), study.declaration[name]
        stores_ints = declared.type is int or declared.stores_ints
        axes[name] = axis.astype(np.float64) if axis.dtype.kind == "i" and not stores_ints else axis
    return axes


def experiment_and_files(table: ExperimentTable, folder: Path) -> tuple[Experiment, Bundle]:
    """What a table describes, with its files as they are now. None of the user's code is run."""
    experiment = experiment_of(table)
    bundle = gather(folder, experiment.code(), experiment.data(), table.files, table.untracked)
    return experiment, bundle


def declaration_of(
    experiment: Experiment, bundle: Bundle, offered: Sequence[str], runners: Runners
) -> Declaration:
    """Ask an experiment for its axes, given the keys that a grid has `offered`."""
    if experiment.code():
        return runners.ask(bundle, questions.declaration, experiment, offered)
    return experiment.declare(cast(Sources, None), offered)  # It has no file to ask them for.


def check_size(source: str, name: str, lengths: Sequence[int], *, with_store: bool = False) -> None:
    """Refuse axes of these lengths if the driver could not hold their entries.

    `with_store` says that they count the stored labels too.
    """
    if (entries := math.prod(lengths)) <= MOST_ENTRIES:
        return
    problem = f"{entries:,} entries is past the limit of {MOST_ENTRIES:,}"
    fix = "use a smaller grid, or split it into several experiments"
    if with_store:
        shape = " × ".join(f"{length:,}" for length in lengths)
        problem += f", counting the union of this grid's labels with those in the store ({shape})"
        fix = "add fewer new labels, or run this grid into another store with --store"
    raise InputError(f"{source}: experiments.{name}: {problem}; {fix}")
