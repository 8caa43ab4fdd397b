"""A store under a prefix of an S3 bucket. Its lock is a lease."""

from __future__ import annotations

import contextlib
import json
import math
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import psutil
import s3fs
from botocore.exceptions import BotoCoreError, ClientError

from storage.errors import StoreError, StoreLockedError, StoreWriteError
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

    def call(self, operation: str, **parameters: Any) -> Any:
        """One request to the bucket."""
        return self.files.call_s3(operation, Bucket=self.bucket, **parameters)

    def _paths(self, keys: Iterable[str]) -> list[str]:
        return [f"{self.bucket}/{self.prefix}/{key}" for key in keys]

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        if not (self._lease and self._lease.holds()):
            raise StoreWriteError(f"{self}: the lease ran out, so writing stopped; run again")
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
        self._tag, self._renewed = self._abandoned(), -math.inf
        if not self._renew():
            raise self._refusal("another process")
        threading.Thread(target=self._keep, daemon=True).start()

    def holds(self) -> bool:
        """Whether nobody can have taken over. After a long pause, this asks the server."""
        with contextlib.suppress(*_FAULTS):
            return time.time() - self._renewed < LEASE_SECONDS / 2 or self._renew()
        return False

    def release(self) -> None:
        """Let the next writer in at once."""
        held = self.holds()
        with self._turn, contextlib.suppress(*_FAULTS):
            self._released.set()
            if held:
                self._bucket.call("delete_object", Key=self._key)

    def _abandoned(self) -> str | None:
        """The tag of a dead writer's lease, or None if there is no lease."""
        try:
            head = self._bucket.call("head_object", Key=self._key)
        except FileNotFoundError:
            return None
        now = parsedate_to_datetime(head["ResponseMetadata"]["HTTPHeaders"]["date"])
        holder = {key.lower(): value for key, value in head["Metadata"].items()}
        machine, process = holder.get("machine"), int(holder.get("process", 0))
        dead = machine == _machine() and not psutil.pid_exists(process)
        if not dead and (now - head["LastModified"]).total_seconds() <= LEASE_SECONDS:
            raise self._refusal(f"process {process}")
        return str(head["ETag"])

    def _renew(self) -> bool:
        with self._turn:
            if self._released.is_set():
                return False
            asked = time.time()
            condition = {"IfMatch": self._tag} if self._tag else {"IfNoneMatch": "*"}
            holder = {"machine": _machine(), "process": str(os.getpid())}
            body = json.dumps(holder | {"renewal": uuid.uuid4().hex}).encode()
            try:
                put = self._bucket.call(
                    "put_object", Key=self._key, Body=body, Metadata=holder, **condition
                )
            except OSError as error:
                cause = error.__cause__
                if isinstance(cause, ClientError) and _status(cause) in (404, 409, 412):
                    return False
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


def _machine() -> str:
    """Equal for processes that can see each other. Containers may share a host name."""
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{socket.gethostname()} {namespace}").hex


def _status(error: ClientError) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])
