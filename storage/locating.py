"""From a path or a URL to the place that it names."""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path

from storage.archive_view import ROOT, ArchiveView
from storage.errors import StoreError
from storage.folder import Folder
from storage.places import Location, Place

_IN_ARCHIVE = re.compile(r"(?P<store>.+)/archive(/(?P<archive>.*?))?/*")


def place_of(location: Location) -> Place:
    """The place that a path or an `s3://` URL names. `STORE/archive/NAME/n` is an archive."""
    name = os.fspath(location)
    if (inside := _IN_ARCHIVE.fullmatch(name)) and (store := _store_at(inside["store"])):
        return ArchiveView(store, inside["archive"] or "")
    return _folder_or_bucket(name)


def _store_at(name: str) -> Place | None:
    """None unless it holds a store, since anyone may keep stores in a folder called archive."""
    with contextlib.suppress(StoreError, KeyError, TypeError, ValueError):
        place = _folder_or_bucket(name)
        if "eignet_format" in json.loads(place.read([ROOT])[ROOT])["attributes"]:
            return place
    return None


def _folder_or_bucket(name: str) -> Place:
    if name.startswith("s3://"):
        try:
            from storage.s3 import Bucket
        except ModuleNotFoundError as error:
            raise StoreError(f"{name}: S3 stores need eignet's extra s3") from error
        return Bucket(name)
    if "://" in name:
        raise StoreError(f"{name}: a store is a folder or an s3:// URL")
    return Folder(Path(name).expanduser())
