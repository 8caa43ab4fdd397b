"""Families, domains and methods that users write, beyond the examples of the docs."""

import numpy as np
import pytest

from storage import Status
from sweeps import InputError
from sweeps.errors import StaleError

OWN = """
import numpy as np
import eignet, sweeps

class Scaled(sweeps.Method):
    factors: list[float] = [1.0]
    axes = (sweeps.Axis("kind", str, default="plain"),)

    def network(self, kernel, target, size, rng, context):
        centers = np.random.normal(size=(size, 2))  # From the global generator.
        centers /= np.linalg.norm(centers, axis=1, keepdims=True)
        return eignet.Network(kernel, centers, np.full(size, self.factors[0] / size))

class Nested(Scaled):
    nested = True

class Wrapped(sweeps.Method):
    def prepare(self, kernel, target, context):
        return eignet.MonteCarlo(kernel, target)

class Circle(sweeps.Domain):
    kind = "sphere"

    def space(self, context):
        return eignet.Sphere(1)

class Power(sweeps.Family):
    axes = (sweeps.Axis("r", float, above=0),)

    def kernel(self, space, context):
        return eignet.ReLU(context["r"])

class Unfinished(sweeps.Family):
    def kernel(self, space, context):
        return eignet.ReLU(context["r"])

class Wrong(sweeps.Family):
    def kernel(self, space, context):
        return np.tanh

class Clashing(sweeps.Method):
    target: str = "x"

class Sized(sweeps.Method):
    axes = (sweeps.Axis("M", int),)

class Bare(sweeps.Method):
    axes = ("penalty",)

class Commaless(sweeps.Method):
    axes = sweeps.Axis("penalty")

class Muddled(Scaled):
    def proved_rate(self, beta, gamma, p, a): ...

class Drawing(eignet.Method):
    def approximants(self, sizes, rng):
        for size in sizes:
            yield eignet.Approximant(Scaled().network(self.kernel, self.target, size, rng, None))

class Prepared(Scaled):
    def prepare(self, kernel, target, context):
        method = Drawing(kernel, target)
        if self.factors == [0]:
            method.proved_rate = lambda *_: 0.5
        return method

class Oversized(Scaled):
    def network(self, kernel, target, size, rng, context):
        return super().network(kernel, target, max(size, 16), rng, context)

class Kindless(sweeps.Domain): ...
"""
GRID = "q = 1\nr = 1\ngamma = 1\nM = [8, 32]\nseed = [0, 1]"


def configure(project, *tables, grid=GRID):
    project.write("own.py", OWN)
    named = "".join(f"[experiments.e{i}]\n{table}\n" for i, table in enumerate(tables))
    project.write("toy.toml", f"[grid]\n{grid}\n{named}")


def test_own_classes_that_wrap_the_built_in_ones_give_the_same_errors_and_theory(project):
    own = 'family = "own.py:Power"\nmethod = "own.py:Wrapped"'
    configure(project, 'family = "relu"', own, f'{own}\ndomain = "own.py:Circle"')
    assert project.run().counts["done"] == 12
    assert project.results("e1").error.identical(project.results("e0").error.drop_vars("beta"))
    assert project.results("e2").error.dims == ("r", "gamma", "M", "seed", "p", "a")
    assert len({project.results(f"exponents/e{i}").theory.item() for i in range(3)}) == 1


@pytest.mark.parametrize("method", ["Scaled", "Nested"])
def test_a_network_depends_on_its_seed_and_options_but_not_on_the_grid(project, method):
    table = f'family = "relu"\nmethod = "own.py:{method}"\nfactors = [2]'
    configure(project, table)
    project.run()
    both = project.results("e0").squeeze()
    assert len(np.unique(both.error)) == 4
    assert np.allclose(both.total_variation, 2)

    configure(project, table, grid=GRID.replace("[8, 32]", "32"))
    project.run(store=project.folder / "alone.zarr")
    alone = project.results("e0", project.folder / "alone.zarr").squeeze()
    assert alone.error.values.tolist() == both.error.sel(M=32).values.tolist()

    configure(project, table.replace("[2]", "[3]"))
    with pytest.raises(StaleError, match=r"factors was \[2\] and is now \[3\]"):
        project.run()
    configure(project, table)
    project.write("own.py", OWN.replace("/ size))", "/ size / 2))"))
    with pytest.raises(StaleError, match=r"own\.py was edited"):
        project.run()


def test_a_prepared_method_has_its_seed_too_and_no_network_may_pass_its_size(project):
    configure(
        project, *(f'family = "relu"\nmethod = "own.py:{m}"' for m in ("Prepared", "Oversized"))
    )
    project.run()
    assert len(np.unique(project.results("e0").error)) == 4
    oversized = project.results("e1").squeeze()
    assert oversized.status.values.tolist() == [[Status.FAILED] * 2, [Status.DONE] * 2]
    assert "16 neurons, more than M" in oversized.reason.values[0, 0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('method = "own.py:Scaled"\nfactor = [2]', "e0.factor: unknown key; did you mean factors"),
        ('method = "own.py:Scaled"\nfactors = "big"', "e0.factors: should be a valid list"),
        ('method = "own.py:Scaled"\nkind = "x"', "e0.kind: this is an axis"),
        ('method = "own.py:Scaled"\ngrid = { kind = 3 }', "kind: 3 is not allowed; give a text"),
        ('method = "own.py:Scaled"\ndyadic = true', "dyadic applies only to monte-carlo"),
        ('method = "own.py:Power"', "method: own.py:Power must be a subclass of sweeps.Method"),
        ('method = "own.py:Clashing"', "target would be an option twice"),
        ('method = "own.py:Sized"', "M is an axis of the sweep"),
        ('method = "own.py:Bare"', "the `axes` of Bare must be"),
        ('method = "own.py:Commaless"', "the `axes` of Commaless must be"),
        ('method = "own.py:Muddled"', "proved_rate belongs to an eignet.Method"),
        ('method = "own.py:Prepared"\nfactors = [0]', "`proved_rate` must return an eignet.Rate"),
        ('domain = "own.py:Kindless"', "domain: its class must set `kind`"),
        ('domain = { class = "own.py:Circle", radius = 2 }', "e0.domain.radius: unknown key"),
        ('family = "own.py:Power"\ndomain = "torus"', "a torus needs the family translation"),
        ('family = "own.py:Unfinished"', r"family: .*r is not among .* \(own.py, line 35\)"),
        ('family = "own.py:Wrong"', "family: it must give an eignet.Kernel"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(project, table, message):
    has_family = table.startswith("family")
    grid = GRID.replace("r = 1\n", "") if "Unfinished" in table or "Wrong" in table else GRID
    configure(project, table if has_family else f'family = "relu"\n{table}', grid=grid)
    with pytest.raises(InputError, match=message) as caught:
        project.run()
    assert ("\n" in str(caught.value), project.store.exists()) == (False, False)
