"""From a path or a URL to the place that it names."""

from __future__ import annotations

import os
from pathlib import Path

from storage.errors import StoreError
from storage.folder import Folder
from storage.places import Location, Place


def place_of(location: Location) -> Place:
    """The place that a path or an `s3://` URL names."""
    name = os.fspath(location)
    if name.startswith("s3://"):
        try:
            from storage.s3 import Bucket
        except ModuleNotFoundError as error:
            raise StoreError(f"{name}: S3 stores need eignet's extra s3") from error
        return Bucket(name)
    if "://" in name:
        raise StoreError(f"{name}: a store is a folder or an s3:// URL")
    return Folder(Path(name).expanduser())
