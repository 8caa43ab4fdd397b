from .nightly import run_nightly as run_nightly
from .sweep import run_sweep as run_sweep
