import json

import matplotlib.pyplot as plt

from tests.places import EXAMPLES

NOTEBOOK = EXAMPLES / "inspect.ipynb"


def test_the_notebook_runs(project, monkeypatch):
    grid = "q = [1, 2]\nr = 1\ngamma = [1, 2]\nM = [16, 32, 64]"
    project.write("toy.toml", f'[grid]\n{grid}\n[experiments.relu]\nfamily = "relu"')
    project.run(store=project.folder / "quickstart.zarr")
    monkeypatch.chdir(project.folder)
    names = {}
    for cell in json.loads(NOTEBOOK.read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert [len(axes.lines) for axes in plt.gcf().axes] == [2, 2]
    plt.close()
    assert names["exponents"].exponent.notnull().all()
