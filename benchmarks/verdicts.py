"""How often a verdict is right: `python -m benchmarks.verdicts [STORE]`.

It simulates curves of a known slope. Given a store, it also judges that store's curves again
with their slopes cut, which a verdict must notice.
"""

import sys
from collections import Counter

import numpy as np
import xarray as xr

import sweeps
from benchmarks.coverage import noisy
from eignet.arrays import Array
from storage import Status
from sweeps.fitting import reduce_results
from sweeps.fitting.predicted import DOUBLINGS
from sweeps.fitting.verdict import VERDICTS
from sweeps.report.wording import power

CUTS = {"As measured": 0, "Each slope cut by a third": 1 / 3, "Each curve made flat": 1}
CLAIMED = 0.5
LINES = {"A claim": None, "A prediction of 1/2": 0, "The same, less √log M": 0.5}
TRIALS = 2000


def with_slopes_cut(tree: xr.DataTree, cut: float) -> Counter[str]:
    """The verdicts once each curve is tilted by this share of its fitted exponent."""
    verdicts: Counter[str] = Counter()
    for name in tree.attrs["experiments"]:
        results, fitted = tree[name].to_dataset(), tree["exponents"][name]
        sizes = results.get("neurons", results[results.attrs["size"]])
        tilt = sizes ** (cut * fitted["exponent"].fillna(0))
        tilted = results.assign(error=results["error"] * tilt)
        forecasts = {kind: group.to_dataset() for kind, group in fitted.children.items()}
        judged = reduce_results(tilted, fitted.to_dataset(), **forecasts)
        verdicts.update(judged["verdict"].values.ravel().tolist())
    return verdicts


def prediction(*shapes: Array, largest: float = 2.0**26) -> xr.Dataset:
    """A group `predicted_curves` with these shapes at the sizes 1, 2, 4, … for every curve."""
    return xr.Dataset(
        {
            "predicted_error": (("predicted_shape", "predicted_size"), np.array(shapes)),
            "predicted_yet": ("predicted_size", np.ones(len(DOUBLINGS), bool)),
            "largest_size": largest,
        },
        coords={"predicted_size": np.array(DOUBLINGS)},
    )


def share_slower(slope: float, kappa: float | None, largest: int, trials: int = TRIALS) -> float:
    """Of noisy power laws with 8 seeds, against the theorem M^−1/2 (log M)^kappa.

    Without a kappa, they are a custom experiment's, and set against the claim M^−1/2.
    """
    sizes, far = 2.0 ** np.arange(8, largest + 1), np.array(DOUBLINGS)
    errors = noisy(sizes**-slope, 8, 0, trials, np.random.default_rng(0))
    dims = ("trial", "M", "seed")
    results = xr.Dataset(
        {"error": (dims, errors), "status": (dims, np.full(errors.shape, Status.DONE))},
        coords={"M": sizes},
        attrs={"size": "M", "method": "" if kappa is None else "least-squares"},
    )
    line = None if kappa is None else prediction(far**-CLAIMED * np.log(far) ** kappa)
    theory = xr.Dataset({"theory": CLAIMED, "theorem": "" if kappa is None else "3.2"})
    judged = reduce_results(results, theory, None, line)
    return float((judged["verdict"] == "slower").mean())


def main(store: str | None = None) -> None:
    """Print the figures of docs/verdicts.md."""
    slopes = (0.5, 0.45, 0.4, 0.35, 0.3)
    print("| Against | Sizes | " + " | ".join(f"True {slope}" for slope in slopes) + " |")
    print("|---" * (2 + len(slopes)) + "|")
    for title, kappa in LINES.items():
        for largest in (14, 17):
            shares = " | ".join(f"{share_slower(slope, kappa, largest):.1%}" for slope in slopes)
            print(f"| {title} | 2⁸…{power(2, largest)} | {shares} |")
    if store:
        tree, shown = sweeps.fitted_tree(store), VERDICTS[:-1]
        print("\n| Curves | " + " | ".join(shown) + " |\n" + "|---" * (1 + len(shown)) + "|")
        for title, cut in CUTS.items():
            counts = with_slopes_cut(tree, cut)
            print(f"| {title} | " + " | ".join(str(counts[verdict]) for verdict in shown) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
