from datetime import UTC, datetime

import pytest

from penchant.errors import InvalidInput
from penchant.logs.dates import parse_time


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-04T18:00:00Z",
        "2026-03-04 19:00:00+01:00",
        "2026-03-04 18:00:00 UTC",
        "2026-03-04 10:00 PST",
        "2026/3/4 18:00",
        "2026年3月4日 18:00",
        "4/3/26 6:00 PM",
        "04.03.2026, 18:00",
        "04-Mar-2026 18:00",
        "March 4th, 2026 at 6pm",
        "Wed, 04 Mar 2026 18:00:00 GMT",
        "Wed Mar 04 2026 19:00:00 GMT+0100 (Central European Standard Time)",
        "20260304180000",
        "1772647200",
        "1772647200,0",
        "46085.75",
        1772647200.0,
        1772647200_000,
        1772647200_000_000_000,
        datetime(2026, 3, 4, 18),
    ],
)
def test_one_moment_in_many_spellings(written):
    assert parse_time(written, lambda text: True) == datetime(2026, 3, 4, 18, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [
        *("", "soon", "March 2026", "18:00", "4 March", "2026", "31/02/2026", "13/13/2026", "2026-13-01"),
        *("2026-03-04 18:00 IST", "1.77E+09", "04-03-26 Mar", "9" * 400, float("nan"), True, None, []),
    ],
)
def test_what_is_not_a_whole_date_is_refused(written):
    with pytest.raises(InvalidInput):
        parse_time(written, lambda text: True)
