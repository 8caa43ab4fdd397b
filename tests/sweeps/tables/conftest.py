import pytest

from sweeps.fitting import fit_table


@pytest.fixture
def fit(tmp_path):
    """Save text or bytes as a file, and fit it."""

    def run(text, x="cells", y="error", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return fit_table(path, x, y, **options)

    return run
