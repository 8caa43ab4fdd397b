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
from storage import Status
from sweeps.fitting import reduce_results
from sweeps.fitting.verdict import VERDICTS

CUTS = {"As measured": 0, "Each slope cut by a third": 1 / 3, "Each curve made flat": 1}
CLAIMED = 0.5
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


def simulated(slope: float, kappa: float, largest: int, trials: int = TRIALS) -> Counter[str]:
    """The verdicts on noisy power laws with 8 seeds, against M^−1/2 (log M)^kappa."""
    sizes = 2.0 ** np.arange(8, largest + 1)
    errors = noisy(sizes**-slope, 8, 0, trials, np.random.default_rng(0))
    dims = ("trial", "M", "seed")
    results = xr.Dataset(
        {"error": (dims, errors), "status": (dims, np.full(errors.shape, Status.DONE))},
        coords={"M": sizes},
        attrs={"size": "M"},
    )
    theory = xr.Dataset({"theory": CLAIMED, "theory_kappa": kappa})
    return Counter(reduce_results(results, theory)["verdict"].values.tolist())


def main(store: str | None = None) -> None:
    """Print the figures of docs/verdicts.md."""
    slopes = (0.5, 0.45, 0.4, 0.35)
    print("| κ | Sizes | " + " | ".join(f"True {slope}" for slope in slopes) + " |")
    print("|---" * (2 + len(slopes)) + "|")
    for kappa in (0, 0.5):
        for largest in (14, 17):
            shares = [simulated(slope, kappa, largest)["slower"] / TRIALS for slope in slopes]
            print(
                f"| {kappa:g} | 2^8…2^{largest} | " + " | ".join(f"{s:.1%}" for s in shares) + " |"
            )
    if store:
        tree, shown = sweeps.fitted_tree(store), VERDICTS[:-1]
        print("\n| Curves | " + " | ".join(shown) + " |\n" + "|---" * (1 + len(shown)) + "|")
        for title, cut in CUTS.items():
            counts = with_slopes_cut(tree, cut)
            print(f"| {title} | " + " | ".join(str(counts[verdict]) for verdict in shown) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
