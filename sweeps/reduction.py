"""From stored results to stored exponents. No user code runs here."""

from __future__ import annotations

import hashlib

import xarray as xr

from storage.groups import Group
from storage.ledger import settle
from storage.places import Location
from storage.reading import snapshot
from storage.store import Store
from storage.writer import Writer, writing
from sweeps.fitting import VARIABLES, reduce_results
from sweeps.spec.fit import FitChoice

FORECASTS = ("expected", "predicted_curves")
"""The groups under an experiment's exponents that only a run can compute."""


def reduce_store(
    store: Location,
    *,
    kappa: float | None = None,
    window: tuple[float, float] | tuple[()] | None = None,
) -> None:
    """Fit every experiment again and store the exponents.

    None keeps the stored choice, and an empty `window` lets the data decide.
    """
    with writing(store) as writer:
        for name in writer.attrs.get("experiments", []):
            old = FitChoice.stored(writer.attributes(name))
            fit = FitChoice(
                old.kappa if kappa is None else kappa,
                old.window if window is None else window or None,
            )
            refit(writer, name, writer.read(name), fit, stored_forecasts(writer, name))


def refit(
    writer: Writer, name: str, results: Group, fit: FitChoice, forecasts: dict[str, Group]
) -> xr.Dataset:
    """Fit one experiment, and commit its exponents with its `forecasts`."""
    theory = writer.read(f"{name}/theory") if f"{name}/theory" in writer else None
    groups = _fitted(name, results, theory, forecasts, fit)
    if FitChoice.stored(results.attrs) != fit:
        results.attrs |= fit.attrs()
        writer.annotate(name, results.attrs)
    outdated = dict.fromkeys(writer.paths(f"exponents/{name}"))
    writer.commit(outdated | groups)
    return groups[f"exponents/{name}"].to_dataset()


def stored_forecasts(store: Store, name: str) -> dict[str, Group]:
    """An experiment's expected and predicted curves. If any part is lost, a run remakes all."""
    paths = {kind: f"exponents/{name}/{kind}" for kind in FORECASTS}
    found = {kind: store.salvage(path) for kind, path in paths.items() if path in store}
    if any(faults for _, faults in found.values()):
        return {}
    return {kind: group for kind, (group, _) in found.items()}


def fitted_tree(store: Location) -> xr.DataTree:
    """A store without its archive, with exponents that are current even in mid-run."""
    opened = Store(store)
    groups = snapshot(opened, skip=["archive"])
    for name in opened.attrs.get("experiments", []):
        results, path = groups[name], f"exponents/{name}"
        fit, theory = FitChoice.stored(results.attrs), groups.get(f"{name}/theory")
        if path not in groups or groups[path].attrs.get("basis") != _basis(results, theory, fit):
            forecasts = {k: groups[f"{path}/{k}"] for k in FORECASTS if f"{path}/{k}" in groups}
            groups |= _fitted(name, results, theory, forecasts, fit)
    datasets = {path: group.to_dataset() for path, group in groups.items()}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=opened.attrs), **datasets})


def _fitted(
    name: str, results: Group, theory: Group | None, forecasts: dict[str, Group], fit: FitChoice
) -> dict[str, Group]:
    settle(results)
    forecasts = {kind: group.widened(results.axes) for kind, group in forecasts.items()}
    fitted = reduce_results(
        results.to_dataset(),
        theory.to_dataset() if theory else None,
        **{kind: group.to_dataset() for kind, group in forecasts.items()},
        kappa=fit.kappa,
        window=fit.window,
    )
    exponents = Group.from_dataset(fitted.assign_attrs(basis=_basis(results, theory, fit)))
    path = f"exponents/{name}"
    return {path: exponents} | {f"{path}/{kind}": group for kind, group in forecasts.items()}


def _basis(results: Group, theory: Group | None, fit: FitChoice) -> str:
    """A digest of what exponents are fitted from, and of the variables that they have."""
    labels = [axis.tolist() for axis in results.axes.values()]
    described = repr((labels, fit.attrs(), list(VARIABLES)))
    digest = hashlib.blake2b(described.encode(), digest_size=16)
    digest.update(results.variables["status"].values.tobytes())
    if theory:
        digest.update(theory.variables["theory"].values.tobytes())
    return digest.hexdigest()
