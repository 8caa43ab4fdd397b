"""A user's own `theory` for a custom experiment."""

import json

import pytest

import sweeps
from sweeps.errors import InputError
from sweeps.report import exponent_records


def verdicts(project):
    return project.results("exponents/toy").verdict.values.tolist()


def test_a_claim_is_judged_and_can_change_without_computing_again(project):
    project.configure(more="theory = 1")
    project.run()
    assert verdicts(project) == ["slower", "consistent"]
    assert project.results("exponents/toy").cause.values[0].startswith("unexplained")

    project.configure(more='theory = "claims.py:rate"')
    for body, expected in [
        ("alpha", ["consistent", "consistent"]),
        ("0.25 if alpha < 1 else None", ["faster", "inconclusive"]),
    ]:
        project.write("claims.py", f"def rate(alpha):\n    return {body}")
        assert project.run().computed == 0
        assert verdicts(project) == expected

    (project.folder / "claims.py").unlink()
    assert sweeps.verify_store(project.store).problems == []
    project.configure()
    assert project.run().computed == 0
    assert verdicts(project) == ["inconclusive"] * 2


@pytest.mark.parametrize(
    ("claim", "body", "message"),
    [
        ("-2", "", "must be the positive s"),
        ('"2"', "", "must be the positive s"),
        ("true", "", "must be the positive s"),
        ('"claims.py:rate"', "def rate(alpha): return -alpha", "alpha = 0.5, .* returns -0.5"),
        ('"claims.py:rate"', "def rate(M): return 1", "missing 1 required .* 'M'"),
        ('"claims.py:rate"', "def other(): return 1", "defines no function rate"),
    ],
)
def test_a_bad_claim_is_refused_before_anything_is_written(project, claim, body, message):
    project.write("claims.py", body)
    project.configure(more=f"theory = {claim}")
    with pytest.raises(InputError, match=message):
        project.run()
    assert not project.store.exists()


def test_an_axis_may_be_named_like_the_fits_model_floor_or_cause(project):
    project.write("model.py", "def run(M, model, floor, cause):\n    return 1 / M")
    project.configure(
        'model = ["a", "b"]\nfloor = 0\ncause = 1\nM = [4, 16, 64, 256]', "theory = 2"
    )
    project.run()
    record = json.loads(json.dumps(exponent_records(sweeps.fitted_tree(project.store))))[1]
    assert (record["model"], record["fit_model"], record["floor"]) == ("b", "power", 0)
    assert record["fit_cause"].startswith("unexplained")
