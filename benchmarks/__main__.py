"""Measure azero's published figures, and write them into the docs.

Without names, every benchmark runs. A command that was stopped goes on where it was.
benchmarks/README.md has the details.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from azero.base.errors import suggest
from benchmarks import pages, store
from benchmarks.benchmark import Benchmark
from benchmarks.catalogue import BENCHMARKS
from benchmarks.measuring import measure
from benchmarks.workbench import ROOT

WORK = ROOT / "runs" / "benchmarks"
YARDSTICKS = ROOT.parent / "shared" / "yardsticks"


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run")
    parser.add_argument("--list", action="store_true", help="list the benchmarks, and stop")
    parser.add_argument("--pages", action="store_true", help="only write the stored results")
    parser.add_argument("--again", action="store_true", help="start afresh, and do not resume")
    parser.add_argument(
        "--judges",
        action="append",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="a folder with outside programs or solved positions; may be repeated",
    )
    arguments = parser.parse_args(words)
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name}.{suggest(name, BENCHMARKS)} Try --list.")
    for folder in arguments.judges:
        if not folder.is_dir():
            parser.error(f"--judges {folder} is not a folder.")
    return arguments


def describe(benchmark: Benchmark) -> str:
    minutes = sum(row["seconds"] for row in store.load(benchmark.name).values()) / 60
    return f"{benchmark.name:17} {minutes:4.1f} min  {benchmark.about}"


def require_this_checkout() -> None:
    """The commands run the installed azero, and the results must name its commit."""
    probe = [sys.executable, "-P", "-c", "import azero; print(azero.__path__[0])"]
    installed = subprocess.run(probe, capture_output=True, text=True).stdout.strip()
    if Path(installed).resolve() != ROOT / "azero":
        sys.exit(f"This Python has another azero than {ROOT}. Run `pip install -e .` there.")


def main(words: list[str]) -> int:
    """Return the exit status, which is 1 if a row failed."""
    arguments = parse(words)
    chosen = [BENCHMARKS[name] for name in arguments.names or BENCHMARKS]
    if arguments.list:
        print(*map(describe, chosen), sep="\n")
        return 0
    if not arguments.pages:
        require_this_checkout()
    judges = [*(folder.resolve() for folder in arguments.judges), YARDSTICKS]
    work = WORK / store.fingerprint()
    failed = []
    for benchmark in chosen:
        if not arguments.pages:
            if arguments.again:
                shutil.rmtree(work / benchmark.name, ignore_errors=True)
            failed += measure(benchmark, work / benchmark.name, judges)
        if lacking := pages.unmeasured(benchmark):
            print(f"{benchmark.name} is not written, as it lacks rows: {', '.join(lacking)}.")
        else:
            pages.publish(benchmark)
    if failed:
        print(f"These rows failed: {'; '.join(failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        print("\nStopped. Repeat the command, without --again, to go on.")
        sys.exit(130)
