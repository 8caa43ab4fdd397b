"""Sharing out the keys of an experiment's table among its parts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from sweeps.errors import SettingError
from sweeps.experiments.base import Sources
from sweeps.experiments.networks.domains import NAMED_DOMAINS, TABLE_DOMAINS
from sweeps.experiments.networks.families import FAMILIES
from sweeps.experiments.networks.measures import Measuring
from sweeps.experiments.networks.methods import DEFAULT_METHOD, METHODS
from sweeps.experiments.networks.parts import Choice, Domain, Family, Method, Part
from sweeps.experiments.networks.targets import Targeting
from sweeps.experiments.vocabulary import AXIS_TABLES
from sweeps.spec.model import ExperimentTable
from sweeps.spec.names import is_code, known_or_code
from sweeps.spec.validation import unknown_key, validated

P = TypeVar("P", bound=Part)
Keys = Mapping[str, Any]

CHOOSING_KEYS = ("family", "domain", "method")


@dataclass(frozen=True, eq=False)
class Setup(Choice):
    """All the parts of an experiment, each with its options.

    The driver never loads a user's class. In its setup, the base class stands in for one.
    """

    targeting: Targeting
    measuring: Measuring
    definition: dict[str, Any]
    """The keys that decide results. Defaults are left out, so a new option changes none."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that the fields hold."""
        return self.domain, self.family, self.method, self.targeting, self.measuring


def setup_of(table: Keys, sources: Sources | None) -> Setup:
    """The parts that a table describes. Users' classes are loaded only if there are `sources`."""
    method_name = table.get("method", DEFAULT_METHOD)
    family_class = _class_of("family", table["family"], FAMILIES, Family, sources)
    method_class = _class_of("method", method_name, METHODS, Method, sources)
    classes = family_class, method_class, Targeting, Measuring
    options = {key: value for key, value in table.items() if key not in CHOOSING_KEYS}
    shares = [{key: options[key] for key in option_keys(one) if key in options} for one in classes]
    unclaimed = {key: x for key, x in options.items() if not any(key in share for share in shares)}
    if family_class is not Family and method_class is not Method:
        _refuse_clashes(classes)
        _refuse_unclaimed(unclaimed, classes)
        unclaimed = {}

    family = validated(family_class, shares[0], AXIS_TABLES)
    method = validated(method_class, shares[1], AXIS_TABLES)
    targeting = validated(Targeting, shares[2], AXIS_TABLES)
    measuring = validated(Measuring, shares[3], AXIS_TABLES)
    given = table.get("domain")
    domain = _domain(_default_domain(family) if given is None else given, sources)

    definition = {"family": table["family"], "method": method_name, "target": targeting.target}
    if given is not None:
        definition["domain"] = _changed_options(domain) or given
    for part in (family, method, targeting, measuring):
        definition |= _changed_options(part)
    setup = Setup(family, domain, method, targeting, measuring, definition | unclaimed)
    if not {type(family), type(domain), type(method)} & {Family, Domain, Method}:
        _check(setup)
    return setup


def option_keys(part: type[Part]) -> dict[str, Any]:
    """A class's options by the keys that a spec gives them, each with its default."""
    return {field.alias or name: field.default for name, field in part.model_fields.items()}


def _changed_options(part: Part) -> dict[str, Any]:
    return part.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _class_of(
    key: str, name: Any, built_in: Mapping[str, type[P]], base: type[P], sources: Sources | None
) -> type[P]:
    """The built-in class of this name, or a user's. Without `sources`, `base` stands for that."""
    try:
        known_or_code(str(name), built_in)
    except ValueError as error:
        raise SettingError(key, str(error)) from None
    if name in built_in:
        return built_in[name]
    if sources is None:
        return base
    found = sources.function(name)
    if not (isinstance(found, type) and issubclass(found, base) and found is not base):
        raise SettingError(key, f"{name} must be a subclass of sweeps.{base.__name__}")
    return found


def _refuse_clashes(classes: tuple[type[Part], ...]) -> None:
    """A user's class may have an option whose key already means something else."""
    taken = {*ExperimentTable.model_fields, *CHOOSING_KEYS}
    for one in reversed(classes):
        if clashes := taken & option_keys(one).keys():
            raise SettingError(
                "", f"{min(clashes)} would be an option twice; rename it in your own class"
            )
        taken |= option_keys(one).keys()


def _refuse_unclaimed(unclaimed: Keys, classes: tuple[type[Part], ...]) -> None:
    built_in = [*FAMILIES.values(), *METHODS.values()]
    for key, value in unclaimed.items():
        owners = [owner for owner in built_in if key in option_keys(owner)]
        if not owners:
            known = [key for one in classes for key in option_keys(one)]
            known += [*CHOOSING_KEYS, *ExperimentTable.model_fields]
            axes = AXIS_TABLES | {axis.name: "grid" for one in classes for axis in one.axes}
            raise SettingError(key, unknown_key(key, known, axes))
        if value != option_keys(owners[0])[key]:  # Its default changes nothing, and so may stand.
            names = " and ".join(owner.name for owner in owners)
            raise SettingError("", f"{key} applies only to {names}; remove it")


def _default_domain(family: Family) -> str:
    if family.domains[0] not in NAMED_DOMAINS:
        raise SettingError(
            "domain", f"missing; this family needs a {' or a '.join(family.domains)}"
        )
    return family.domains[0]


def _domain(given: Any, sources: Sources | None) -> Domain:
    """From a name, "file.py:Class", a built-in table, or a table with a `class`."""
    if is_code(given):
        given = {"class": given}
    if isinstance(given, str) and given in NAMED_DOMAINS:
        return NAMED_DOMAINS[given]()
    if not isinstance(given, Mapping):
        raise SettingError(
            "domain",
            f'must be "sphere", "torus", "file.py:Class" or a table such as {{ box = [0, 1] }}, '
            f"not {given!r}",
        )
    try:
        if "class" not in given:
            return _built_in_domain(given)
        if (found := _class_of("class", given["class"], NAMED_DOMAINS, Domain, sources)) is Domain:
            return Domain()
        options = {key: value for key, value in given.items() if key != "class"}
        return validated(found, options, AXIS_TABLES | {axis.name: "grid" for axis in found.axes})
    except SettingError as error:
        if is_code(error.key):  # The file itself is at fault.
            raise
        raise SettingError(f"domain.{error.key}".rstrip("."), error.problem) from None


def _built_in_domain(given: Keys) -> Domain:
    defaults = {key: x for one in TABLE_DOMAINS.values() for key, x in option_keys(one).items()}
    for key in given.keys() - defaults.keys():
        raise SettingError(key, unknown_key(key, [*defaults, "class"], AXIS_TABLES))
    options = {key: x for key, x in given.items() if x is not None and x != defaults[key]}
    if len(kinds := options.keys() & TABLE_DOMAINS.keys()) != 1:
        raise SettingError("", f"give exactly one of {', '.join(TABLE_DOMAINS)} and class")
    domain = TABLE_DOMAINS[kinds.pop()]
    for key in options.keys() - option_keys(domain).keys():
        raise SettingError("", f"{key} does not go with {domain.kind}; remove it")
    return validated(domain, options, AXIS_TABLES)


def _check(setup: Setup) -> None:
    if not (kind := setup.domain.kind):
        raise SettingError("domain", 'its class must set `kind`, for example to "cloud"')
    if kind not in setup.family.domains:
        suited = [name for name, family in FAMILIES.items() if kind in family.domains]
        needed = f"the family {' or '.join(suited)}, or " if suited else ""
        raise SettingError("domain", f"a {kind} needs {needed}a family whose `domains` has it")
    for part in setup.parts:
        part.check(setup)
