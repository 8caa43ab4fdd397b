"""A store under a prefix of an S3 bucket. Its lock is a lease."""

from __future__ import annotations

import contextlib
import json
import math
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import s3fs
from botocore.exceptions import BotoCoreError, ClientError

from storage.errors import StoreError, StoreLockedError, StoreWriteError
from storage.holders import has_died, this_process
from storage.places import Place

LEASE_SECONDS = 30.0
_FAULTS = (OSError, BotoCoreError, ClientError)


class Bucket(Place):
    """Credentials and the endpoint come from the usual AWS settings."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.bucket, _, self.prefix = self.url.removeprefix("s3://").partition("/")
        if not self.prefix:
            raise StoreError(f"{url}: name a store inside the bucket, as in s3://bucket/demo.zarr")
        self.files = s3fs.S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
        self._lease: _Lease | None = None

    def __str__(self) -> str:
        return self.url

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        keys = list(keys)
        # Unlike `cat`, this takes no key for a glob pattern.
        answers = self.files.cat_ranges(self._paths(keys), None, None, on_error="return")
        for answer in answers:
            if isinstance(answer, Exception) and not isinstance(answer, FileNotFoundError):
                raise StoreError(f"{self}: cannot read: {answer}") from answer
        return {
            k: found for k, found in zip(keys, answers, strict=True) if isinstance(found, bytes)
        }

    def version(self, key: str) -> str | None:
        try:
            return str(self.call("head_object", Key=f"{self.prefix}/{key}")["ETag"])
        except FileNotFoundError:
            return None
        except _FAULTS as error:
            raise StoreError(f"{self}: cannot read: {error}") from error

    def write(self, contents: Mapping[str, bytes]) -> None:
        with self._changing():
            self.files.pipe(dict(zip(self._paths(contents), contents.values(), strict=True)))

    def delete(self, keys: Iterable[str]) -> None:
        objects = [{"Key": f"{self.prefix}/{key}"} for key in keys]
        for start in range(0, len(objects), 1000):
            with self._changing():
                self.call("delete_objects", Delete={"Objects": objects[start : start + 1000]})

    def keys(self, prefix: str = "") -> Iterator[str]:
        page: dict[str, Any] = {"Prefix": f"{self.prefix}/{prefix}".rstrip("/") + "/"}
        while True:
            try:
                listing = self.call("list_objects_v2", **page)
            except _FAULTS as error:
                raise StoreError(f"{self}: cannot list: {error}") from error
            names = (item["Key"] for item in listing.get("Contents", ()))
            yield from (name[len(self.prefix) + 1 :] for name in names if not name.endswith("/"))
            if not listing["IsTruncated"]:
                return
            page["ContinuationToken"] = listing["NextContinuationToken"]

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self._lease = _Lease(self)
        except _FAULTS as error:
            raise StoreError(f"{self}: cannot take the lease: {error}") from error
        try:
            yield
        finally:
            self._lease.release()

    def check(self) -> None:
        if not (self._lease and self._lease.holds()):
            raise StoreWriteError(
                f"{self}: the lease ran out or was removed, so writing stopped; run again"
            )

    def call(self, operation: str, **parameters: Any) -> Any:
        """One request to the bucket."""
        return self.files.call_s3(operation, Bucket=self.bucket, **parameters)

    def _paths(self, keys: Iterable[str]) -> list[str]:
        return [f"{self.bucket}/{self.prefix}/{key}" for key in keys]

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        self.check()
        try:
            yield
        except _FAULTS as error:
            raise StoreWriteError(
                f"{self}: cannot write: {error}. What was recorded is safe; run again to resume"
            ) from error


class _Lease:
    """An object beside the store, taken and renewed by conditional writes.

    Others judge its age by the server's clock. We stop trusting it after half that time by ours.
    """

    def __init__(self, bucket: Bucket) -> None:
        self._bucket, self._key = bucket, f"{bucket.prefix}.lock"
        self._turn, self._released = threading.Lock(), threading.Event()
        self._name = uuid.uuid4().hex
        self._tag, self._renewed = self._abandoned(), -math.inf
        if not self._renew():
            raise self._refusal("another process")
        threading.Thread(target=self._keep, daemon=True).start()

    def holds(self) -> bool:
        """Whether the lease is still ours. If the server is silent, whether it must be."""
        with contextlib.suppress(*_FAULTS):
            with self._turn:
                ours = self._read_back()
            if not ours:
                return False
            if not self._is_recent():
                self._renew()
        return self._is_recent()

    def release(self) -> None:
        """Let the next writer in at once. A successor's lease is left alone."""
        with self._turn, contextlib.suppress(*_FAULTS):
            self._released.set()
            if self._read_back():
                self._bucket.call("delete_object", Key=self._key, IfMatch=self._tag)

    def _is_recent(self) -> bool:
        return time.time() - self._renewed < LEASE_SECONDS / 2

    def _head(self) -> dict[str, Any] | None:
        """The server's description of the lease, or None if there is no lease."""
        try:
            head: dict[str, Any] = self._bucket.call("head_object", Key=self._key)
        except FileNotFoundError:
            return None
        return head | {"Metadata": {key.lower(): text for key, text in head["Metadata"].items()}}

    def _abandoned(self) -> str | None:
        """The tag of a dead writer's lease, or None if there is no lease."""
        if not (head := self._head()):
            return None
        now = parsedate_to_datetime(head["ResponseMetadata"]["HTTPHeaders"]["date"])
        recent = (now - head["LastModified"]).total_seconds() <= LEASE_SECONDS
        if recent and not has_died(head["Metadata"]):
            raise self._refusal(f"process {head['Metadata'].get('process', 0)}")
        return str(head["ETag"])

    def _read_back(self) -> bool:
        """Whether the server's lease is ours. If so, go on from that, whatever replies we saw."""
        head = self._head()
        if not head or head["Metadata"].get("lease") != self._name:
            return False
        self._tag, self._renewed = head["ETag"], float(head["Metadata"]["renewed"])
        return True

    def _renew(self) -> bool:
        with self._turn:
            if self._released.is_set():
                return False
            asked = time.time()
            condition = {"IfMatch": self._tag} if self._tag else {"IfNoneMatch": "*"}
            holder = this_process() | {"lease": self._name, "renewed": repr(asked)}
            body = json.dumps(holder).encode()
            try:
                put = self._bucket.call(
                    "put_object", Key=self._key, Body=body, Metadata=holder, **condition
                )
            except OSError as error:
                cause = error.__cause__
                if isinstance(cause, ClientError) and _status(cause) in (404, 409, 412):
                    # If a reply is lost, the client's retry is refused because of our own write.
                    return self._read_back()
                raise
            self._tag, self._renewed = put["ETag"], asked
            return True

    def _keep(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 6):
            with contextlib.suppress(*_FAULTS):
                self._renew()

    def _refusal(self, holder: str) -> StoreLockedError:
        return StoreLockedError(
            f"{self._bucket}: {holder} is writing to this store; wait for it, or stop it. "
            f"A dead writer's lease ends within {LEASE_SECONDS:g} s"
        )


def _status(error: ClientError) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])
