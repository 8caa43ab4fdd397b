"""What can go wrong with a store. Each message is one line that names the store and the fix."""


class StoreError(Exception):
    """The place holds no store that this release can use."""


class StoreLockedError(StoreError):
    """Another process is writing to the store."""


class StoreDamagedError(StoreError):
    """A chunk is missing or fails its checksum."""


class StoreWriteError(StoreError):
    """A write was refused, or the store is no longer ours. What was recorded before is intact."""
