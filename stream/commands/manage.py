"""tmrw rollback, and tmrw copy."""

import logging

import click

from stream.commands import options
from stream.commands.running import open_model

log = logging.getLogger(__name__)


@click.command(epilog=options.examples("tmrw rollback --model redis://localhost:6379"))
@click.argument("version", type=int, required=False)
@options.required_model
@options.logging
def rollback(version: int | None, location: str, _: None) -> None:
    """Serve an earlier version again: VERSION, or one step further back each time.

    It is served until new posts bring on the next refresh.
    """
    from stream.learning import lifecycle

    model = open_model(location)
    model.manifest()
    with model.store.writing():
        log.info("version %d is served again, as version %d", *lifecycle.roll_back(model, version))


@click.command(
    epilog=options.examples("tmrw copy redis://localhost:6379 backup", "tmrw copy backup redis://localhost:6379/1")
)
@click.argument("source", metavar="MODEL")
@click.argument("target", metavar="NEW_MODEL")
@options.logging
def copy(source: str, target: str, _: None) -> None:
    """Copy a whole model, as a backup or to restore one. Its learners may keep running."""
    from stream.learning import lifecycle

    copied = open_model(target)
    lifecycle.copy(open_model(source), copied)
    log.info("copied to %s", copied.store.location)
