"""Draws the README's picture: python scripts/draw_timeline.py docs/timeline.svg"""

import sys
from datetime import datetime, timedelta

import matplotlib

from penchant import Engine

seat = {"enum": ["aisle", "window", "middle"]}
engine = Engine([{"name": "book_flight", "parameters": {"type": "object", "properties": {"seat": seat}}}])
for week, value in enumerate(["aisle"] * 7 + ["middle"] + ["aisle"] * 6 + ["window"] * 7):
    engine.observe("ana", "book_flight", {"seat": value}, at=datetime(2026, 1, 5) + timedelta(weeks=week))

matplotlib.rcParams.update({"svg.hashsalt": "penchant", "svg.fonttype": "none"})
figure = engine.timeline("ana", "book_flight", "seat").plot().figure
figure.set_size_inches(8, 3)
figure.savefig(sys.argv[1], bbox_inches="tight", metadata={"Date": None, "Creator": None})
