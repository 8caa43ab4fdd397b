"""From stored results to stored exponents. No user code runs here."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import xarray as xr

from storage.entries import blank_invalid
from storage.groups import Group
from storage.places import Location
from storage.reading import snapshot
from storage.store import Store
from storage.writer import writing
from sweeps.fitting.reduction import reduce_results
from sweeps.fitting.variables import VARIABLES
from sweeps.forecast_groups import forecast_groups, forecasts_among, stored_forecasts
from sweeps.results import Results
from sweeps.scope import Scope, Withdrawn
from sweeps.spec.fit import FitChoice


def reduce_store(
    store: Location,
    *,
    kappa: float | None = None,
    window: tuple[float, float] | tuple[()] | None = None,
    everything: bool = False,
) -> None:
    """Fit the last spec's entries again, or with `everything` all, and store the exponents.

    None keeps the stored choice, and an empty `window` lets the data decide.
    """
    with writing(store) as writer:
        scope = replace(Scope.of(writer), everything=everything)
        groups: dict[str, Group | None] = {}
        choices = {}
        for name, withdrawn in scope.fitted(writer).items():
            old = FitChoice.stored(writer.attributes(name))
            fit = FitChoice(
                old.kappa if kappa is None else kappa,
                old.window if window is None else window or None,
            )
            results = writer.read(name)
            if fit != old:
                results.attrs |= fit.attrs()
                choices[name] = fit.attrs()
            groups |= dict.fromkeys(writer.paths(f"exponents/{name}"))
            theory, forecasts = stored_theory(writer, name), stored_forecasts(writer, name)
            groups |= fitted_groups(name, results, withdrawn, theory, forecasts)
        attrs = scope.attrs() if scope != Scope.of(writer) else {}
        if groups or attrs:
            writer.commit(groups, attrs=attrs, annotations=choices)


def stored_theory(store: Store, name: str) -> Group | None:
    """What is proved or claimed of an experiment's curves, if anything is."""
    return store.read(f"{name}/theory") if f"{name}/theory" in store else None


def fitted_tree(store: Location) -> xr.DataTree:
    """What the tables show: the fitted part of a store, with exponents current even in mid-run.

    The root's attribute `not_fitted` counts the finished entries that are left out.
    """
    opened = Store(store)
    groups = snapshot(opened, skip=["archive"])
    stored, fitted = opened.attrs.get("experiments", []), Scope.of(opened).fitted(opened)
    finished = sum(int(Results(groups[name]).finished().sum()) for name in stored)
    for name in set(stored) - set(fitted):
        for path in (*opened.paths(name), *opened.paths(f"exponents/{name}"), f"history/{name}"):
            groups.pop(path, None)
    for name, withdrawn in fitted.items():
        results, theory = groups[name], groups.get(f"{name}/theory")
        groups |= {path: groups[path].without(withdrawn) for path in opened.paths(name)}
        fit, path = FitChoice.stored(results.attrs), f"exponents/{name}"
        basis = _basis(groups[name], groups.get(f"{name}/theory"), fit)
        if path not in groups or groups[path].attrs.get("basis") != basis:
            groups |= fitted_groups(name, results, withdrawn, theory, forecasts_among(groups, name))
    not_fitted = finished - sum(int(Results(groups[name]).finished().sum()) for name in fitted)
    root = xr.Dataset(attrs=opened.attrs | {"experiments": list(fitted), "not_fitted": not_fitted})
    datasets = {path: group.to_dataset() for path, group in groups.items()}
    return xr.DataTree.from_dict({"/": root, **datasets})


def fitted_groups(
    name: str,
    results: Group,
    withdrawn: Withdrawn,
    theory: Group | None,
    forecasts: dict[str, Group],
) -> dict[str, Group]:
    """An experiment's exponents, without its `withdrawn` labels, and its forecasts, by path."""
    fit = FitChoice.stored(results.attrs)
    blank_invalid(results)
    forecasts = {kind: group.widened(results.axes) for kind, group in forecasts.items()}
    results, theory = results.without(withdrawn), theory and theory.without(withdrawn)
    fitted = reduce_results(
        results.to_dataset(),
        theory.to_dataset() if theory else None,
        **{kind: group.without(withdrawn).to_dataset() for kind, group in forecasts.items()},
        kappa=fit.kappa,
        window=fit.window,
    )
    exponents = Group.from_dataset(fitted.assign_attrs(basis=_basis(results, theory, fit)))
    return {f"exponents/{name}": exponents} | forecast_groups(name, forecasts, withdrawn)


def _basis(results: Group, theory: Group | None, fit: FitChoice) -> str:
    """A digest of what exponents are fitted from, and of the variables that they have."""
    labels = [axis.tolist() for axis in results.axes.values()]
    described = repr((labels, fit.attrs(), list(VARIABLES)))
    digest = hashlib.blake2b(described.encode(), digest_size=16)
    digest.update(Results(results).status_bytes())
    if theory:
        digest.update(theory.variables["theory"].values.tobytes())
    return digest.hexdigest()
