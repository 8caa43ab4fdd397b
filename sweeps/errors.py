"""The error that every interface reports as bad input."""


class InputError(ValueError):
    """Something that the user gave us is wrong. One line: the file, the key and the fix."""


class SettingError(InputError):
    """A key of one experiment's table is wrong; the caller adds the file and the table."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}"


class StaleError(InputError):
    """Stored results were computed from another definition than today's."""


class ClusterError(RuntimeError):
    """The cluster was lost in mid-run. What was recorded is safe."""


class AlarmError(RuntimeError):
    """A night found drift, failed cells, or a new unexplained `slower`. Its work is saved."""
