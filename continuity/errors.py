"""The one kind of expected failure."""

EXIT_BUSY = 75


class Refused(Exception):
    """`reason` is a stable code for scripts; `message` names the cause and what to type next."""

    def __init__(self, reason: str, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.exit_code = exit_code
