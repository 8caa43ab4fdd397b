from .errors import StoreDamagedError as StoreDamagedError
from .errors import StoreError as StoreError
from .errors import StoreLockedError as StoreLockedError
from .errors import StoreWriteError as StoreWriteError
from .reading import open_results as open_results
from .status import Status as Status
