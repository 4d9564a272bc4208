"""Reading and changing the settings."""

from memidx.context import Context
from memidx.store import settings


def effective_settings(context: Context) -> dict[str, str | int | bool]:
    """Return every setting by its key, with the budget that this project's own file may set."""
    current = context.settings
    if context.project:
        current = current._replace(
            project_max_bytes=context.home.budget(context.home.folder(context.project))
        )
    return {settings.key_of(field): value for field, value in current._asdict().items()}


def set_setting(context: Context, key: str, value: str | int | bool | None) -> None:
    """Store one setting; None restores its default. Raises SettingsError."""
    settings.store(context.home.path, key, value)
