import shutil

import xarray as xr

from storage import open_results
from sweeps import fitted_tree
from tests.places import STORES


def test_a_whole_tree_can_be_saved_as_netcdf(project):
    shutil.unpack_archive(STORES / "format-1/toy.zarr.zip", project.store)
    shutil.copy(STORES / "format-1/model.py", project.folder)
    released = open_results(project.store)
    project.run()
    plain = xr.open_datatree(project.store, engine="zarr")
    for number, tree in enumerate([released, plain, fitted_tree(project.store)]):
        tree.to_netcdf(file := project.folder.parent / f"{number}.nc")
        assert xr.load_datatree(file).equals(tree)
