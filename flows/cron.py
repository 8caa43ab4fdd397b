"""Reading a cron line as the Prefect server that runs it will."""

from __future__ import annotations

import asyncio
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sweeps.errors import InputError


def next_time(cron: str, timezone: str, after: datetime | None = None) -> datetime:
    """When a cron line first fires after a moment, by default now. Raises `InputError`."""
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"--timezone {timezone}: give a name such as Europe/Paris") from None
    problem = "Prefect does not accept it"
    if len(cron.split()) > 5:
        problem = "give five fields, since programs disagree on where the seconds go"
    else:
        from prefect.server.schemas.schedules import CronSchedule

        start = (after or datetime.now(zone)).astimezone(zone) + timedelta(seconds=1)
        try:
            schedule = CronSchedule(cron=cron, timezone=timezone)
            first: datetime = asyncio.run(schedule.get_dates(1, start))[0]
        except (ValueError, IndexError):
            pass
        else:
            return first.astimezone(zone)
    raise InputError(f'--cron "{cron}": {problem}; "0 2 * * *" is 02:00 each day')
