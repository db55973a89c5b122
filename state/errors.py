"""Errors that a user can mend. Each message is one line with the cause and the remedy."""


class TmrwError(Exception):
    """The command line prints these without a traceback."""


class StoreUnavailable(TmrwError):
    """The store cannot be reached or refuses writes. Trying again later may work."""


class MissingBlob(TmrwError):
    """A blob is gone, usually because a newer manifest replaced the one that named it."""


class CorruptData(TmrwError):
    """Stored bytes fail their checksum or do not have the expected form."""


class Superseded(TmrwError):
    """Another process changed the model first, so this change was not applied."""
