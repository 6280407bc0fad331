"""What a deployment does, timed: make bench, or python -m benchmarks.speed [PART ...]"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import events, release, scale, turns

PARTS = {
    "turns": turns.measure,
    "events": events.measure,
    "crowd": scale.crowd,
    "workers": scale.workers,
    "release": release.measure,
}

if __name__ == "__main__":
    random.seed(0)
    print(f"{'Milliseconds':<52}{'Median':>10}{'99th':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PARTS:
            PARTS[name](Path(scratch))
