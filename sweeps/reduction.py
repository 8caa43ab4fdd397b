"""From stored results to stored exponents. No user code runs here."""

from __future__ import annotations

import hashlib

import numpy as np
import xarray as xr

from storage.groups import Group
from storage.ledger import settle
from storage.places import Location
from storage.reading import snapshot
from storage.store import Store
from storage.writer import Writer, writing
from sweeps.fitting import reduce_results
from sweeps.spec.fit import FitChoice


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
            refit(writer, name, writer.read(name), fit)


def refit(
    writer: Writer, name: str, results: Group, fit: FitChoice, expected: Group | None = None
) -> xr.Dataset:
    """Fit one experiment, and commit its exponents with its expected curves."""
    theory = writer.read(f"{name}/theory") if f"{name}/theory" in writer else None
    groups = _fitted(name, results, theory, expected or stored_expected(writer, name), fit)
    if FitChoice.stored(results.attrs) != fit:
        results.attrs |= fit.attrs()
        writer.annotate(name, results.attrs)
    outdated = dict.fromkeys(writer.paths(f"exponents/{name}"))
    writer.commit(outdated | groups)
    return groups[f"exponents/{name}"].to_dataset()


def stored_expected(store: Store, name: str) -> Group | None:
    """An experiment's expected curves. If any part is lost, the next run remakes them all."""
    path = f"exponents/{name}/expected"
    if path not in store:
        return None
    group, faults = store.salvage(path)
    return None if faults else group


def fitted_tree(store: Location) -> xr.DataTree:
    """A store without its archive, with exponents that are current even in mid-run."""
    opened = Store(store)
    groups = snapshot(opened, skip=["archive"])
    for name in opened.attrs.get("experiments", []):
        results, path = groups[name], f"exponents/{name}"
        fit = FitChoice.stored(results.attrs)
        if path not in groups or groups[path].attrs.get("basis") != _basis(results, fit):
            theory, expected = groups.get(f"{name}/theory"), groups.get(f"{path}/expected")
            groups |= _fitted(name, results, theory, expected, fit)
    datasets = {path: group.to_dataset() for path, group in groups.items()}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=opened.attrs), **datasets})


def _fitted(
    name: str, results: Group, theory: Group | None, expected: Group | None, fit: FitChoice
) -> dict[str, Group]:
    settle(results)
    expected = expected and expected.widened(results.axes)
    known, exact = [group.to_dataset() if group else None for group in (theory, expected)]
    fitted = reduce_results(results.to_dataset(), known, exact, kappa=fit.kappa, window=fit.window)
    exponents = Group.from_dataset(fitted.assign_attrs(basis=_basis(results, fit)))
    path = f"exponents/{name}"
    return {path: exponents} | ({f"{path}/expected": expected} if expected else {})


def _basis(results: Group, fit: FitChoice) -> str:
    """A digest of what exponents are fitted from."""
    labels = [axis.tolist() for axis in results.axes.values()]
    digest = hashlib.blake2b(repr((labels, fit.attrs())).encode(), digest_size=16)
    digest.update(np.ascontiguousarray(results.variables["status"].values).data)
    return digest.hexdigest()
