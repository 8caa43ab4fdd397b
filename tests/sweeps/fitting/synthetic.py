"""Results with known exponents, and the theories and forecasts that go with them."""

import numpy as np
import xarray as xr

from storage import Status

M = 2 ** np.arange(8, 18)
FAR = 2.0 ** np.arange(65)


def results(curve, count=1, seeds=8, sigma=0.1):
    noise = np.random.default_rng(0).standard_normal((count, len(M), seeds))
    dims = ("case", "M", "seed")
    return xr.Dataset(
        {
            "error": (dims, curve[..., None] * np.exp(sigma * noise)),
            "status": (dims, np.full(noise.shape, Status.DONE, "uint8")),
            "reason": (dims, np.full(noise.shape, "", object)),
        },
        coords={"case": np.arange(count), "M": M, "seed": np.arange(seeds)},
        attrs={"size": "M"},
    )


def networks(curve, **options):
    """The same, as the results of a spectral construction."""
    return (
        results(curve, **options)
        .assign(bandwidth=("M", np.sqrt(M)))
        .assign_attrs(method="monte-carlo")
    )


def claim(exponent, **others):
    return xr.Dataset({"theory": exponent, **others})


def expectation(errors, limit):
    return xr.Dataset(
        {"expected_error": ("expected_size", errors), "expected_limit": limit},
        coords={"expected_size": FAR},
    )


def only(exponents):
    return {name: values.item() for name, values in exponents.data_vars.items()}
