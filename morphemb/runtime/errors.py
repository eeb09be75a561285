"""The error that a user can cause and fix."""


class MorphembError(Exception):
    """Bad input or settings. The message names the cause and the fix in one or two lines."""


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise MorphembError(f"{name} must be between {lowest:,} and {highest:,}, not {value:,}.")
