from .sweep import run_sweep as run_sweep
