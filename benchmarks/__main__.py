"""Run the named benchmarks, or all of them, each in a fresh process."""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def run_benchmarks() -> int:
    names = sorted(p.stem for p in FOLDER.glob("*.py") if "\ndef main(" in p.read_text("utf-8"))
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    chosen = parser.parse_args().names or names
    if unknown := set(chosen) - set(names):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    failed = False
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        command = [sys.executable, "-c", f"from benchmarks.{name} import main; main()"]
        failed |= subprocess.run(command, cwd=FOLDER.parent).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(run_benchmarks())
