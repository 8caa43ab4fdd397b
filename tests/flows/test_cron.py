from datetime import UTC, datetime

import pytest

from flows.cron import next_time
from sweeps import InputError

NOON = datetime(2027, 3, 27, 12, tzinfo=UTC)  # A Saturday, before the clocks in Paris go forward.


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 4 * * *", "2027-03-28T04:00:00+02:00"),
        ("@daily", "2027-03-28T00:00:00+01:00"),
        ("30 1 * * MON", "2027-03-29T01:30:00+02:00"),
        ("0 13 * * *", "2027-03-28T13:00:00+02:00"),  # Not that very moment.
    ],
)
def test_the_next_night_is_the_one_that_prefect_will_start(cron, expected):
    assert next_time(cron, "Europe/Paris", NOON).isoformat() == expected


@pytest.mark.parametrize("cron", ["nightly", "0 0 2 * * *", "0 25 * * *", "0 0 31 2 *", "0 2 * *"])
def test_a_line_that_is_wrong_or_ambiguous_is_refused(cron):
    with pytest.raises(InputError, match="--cron"):
        next_time(cron, "UTC")
