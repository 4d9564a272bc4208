"""When the daily upkeep is due."""

from datetime import UTC, date, datetime, time, timedelta

_DAY = timedelta(days=1)


def latest_boundary(now: datetime, hour: int, minute: int) -> datetime:
    """The last time that the local clock passed `hour:minute`.

    Each local day has exactly one, even if daylight saving skips that time or repeats it.
    """

    def on(day: date) -> datetime:
        return datetime.fromtimestamp(datetime.combine(day, time(hour, minute)).timestamp(), UTC)

    day = now.astimezone().date()
    while on(day) > now:
        day -= _DAY
    return on(day)


def is_due(last_run: str | None, boundary: datetime, now: datetime) -> bool:
    """A last run far in the future was made by a wrong clock, and counts as none."""
    try:
        return not boundary <= datetime.fromisoformat(last_run or "").astimezone() <= now + _DAY
    except (ValueError, OverflowError):
        return True
