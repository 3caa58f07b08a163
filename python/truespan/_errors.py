"""Each error is also the built-in one that transformers would raise in its place."""

from typing import Any


class TruespanError(Exception):
    """Any failure. Its message names the cause and the remedy."""


class UsageError(TruespanError, ValueError):
    """An argument is wrong."""


class DataError(TruespanError, ValueError):
    """A data set, predictions or a text is missing, malformed or past a limit."""


class ModelError(TruespanError, OSError):
    """The model is unknown, unsupported or damaged."""


class NetworkError(TruespanError, OSError):
    """A download or an endpoint failed."""


class RunError(TruespanError, OSError):
    """A file could not be written, or the system refused a resource."""


class GateError(TruespanError):
    """An audit ran to its end, and a gate of `fail_under` or `fail_over` did not pass."""

    def __init__(self, breaches: list[str], report: dict[str, Any]) -> None:
        super().__init__(breaches, report)
        self.breaches = breaches
        self.report = report

    def __str__(self) -> str:
        return "; ".join(self.breaches)


class TruespanWarning(UserWarning):
    """Something to know before trusting a result."""
