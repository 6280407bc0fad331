"""A replay from nothing and the time to import, beside the first release, which is taken from git."""

import compileall
import os
import shutil
import sys
from pathlib import Path

from benchmarks.speed import workload
from benchmarks.speed.harness import output, ratio, show, side_by_side

RELEASE = "0e7369e"
ROOT = Path(__file__).parents[2]


def python(source, *arguments):
    return output(sys.executable, "-P", *arguments, env=os.environ | {"PYTHONPATH": str(source)})


def started(source, code):
    return workload.timed(python, source, "-c", code)


def measure(folder):
    output("git", "archive", "-o", folder / "release.tar", RELEASE, "src", cwd=ROOT)
    shutil.unpack_archive(folder / "release.tar", folder / RELEASE)
    sources = folder / RELEASE / "src", ROOT / "src"
    for source in sources:
        compileall.compile_dir(source, quiet=1)
    steps = {
        "Replaying 200 calls from nothing": lambda source: float(python(source, workload.__file__)),
        "import penchant": lambda source: started(source, "import penchant"),
        "from penchant import Engine": lambda source: started(source, "from penchant import Engine"),
    }
    for name, step in steps.items():
        work = {source: lambda _, source=source, step=step: step(source) for source in sources}
        then, now = side_by_side(work, 7).values()
        show(name, now, f"{ratio(now, then):.2f}x as long as the first release")
