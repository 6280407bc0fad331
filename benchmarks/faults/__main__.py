"""The fault run: concurrent writers, kills, outages and a million items, on SQLite and PostgreSQL.

    scripts/with-postgres python -m benchmarks.faults [--short] [--store KIND] [PART ...]

It restarts and damages the server, so it accepts only the one that the script starts. Any broken promise
ends it with an error.
"""

import argparse
import json
import os
import time

from benchmarks.faults import outages, scale, writers
from benchmarks.faults.sites import FULL, SHORT, site

PARTS = {
    "writers": writers.concurrent_writers,
    "kills": writers.kills,
    "restart": outages.restart,
    "full-disk": outages.full_disk,
    "read-only": outages.read_only,
    "corruption": outages.corruption,
    "scale": scale.many_users,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--short", action="store_true", help="small sizes, as in the tests")
    parser.add_argument("--store", choices=["sqlite", "postgres"], help="only this one")
    options = parser.parse_args()
    kinds = [options.store] if options.store else ["sqlite", "postgres"]
    if strange := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {strange.pop()!r}")
    if "postgres" in kinds and "PENCHANT_TEST_POSTGRES_CTL" not in os.environ:
        parser.error("run this under scripts/with-postgres, or with --store sqlite")
    for kind in kinds:
        for part in options.parts or PARTS:
            start = time.monotonic()
            with site(kind) as target:
                found = PARTS[part](target, SHORT if options.short else FULL)
            seconds = round(time.monotonic() - start, 1)
            print(json.dumps({"store": kind, "part": part, **found, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
