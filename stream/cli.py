"""The `tmrw` command."""

import gc
import logging
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from state.errors import TmrwError
from state.urls import without_secrets
from stream.commands import learn, manage, new, normalize, options, query, research, review, serve, topics

_COMMANDS = (
    *(serve.demo, learn.learn, normalize.normalize, serve.serve, learn.produce, normalize.train, normalize.evaluate),
    *(new.new, review.review, query.similar, query.variants, query.status, query.export, manage.rollback, manage.copy),
    *(
        research.similarity,
        research.analogy,
        research.contexts,
        research.drift,
        topics.topics,
        research.plot,
        research.score,
        research.features,
    ),
)


@click.group(
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=options.examples("tmrw demo", 'echo "c u 2mrw" | tmrw normalize', "tmrw learn posts.jsonl --model my-model"),
)
@click.version_option(package_name="tmrw", prog_name="tmrw")
def tmrw() -> None:
    """Learns how people write on social media, as they write it, and turns "2mrw" into "tomorrow"."""


def main() -> NoReturn:
    gc.set_threshold(50_000)  # Batches make many short-lived objects, and next to no cycles.
    sys.setswitchinterval(0.0005)  # How long a refresh or a load may keep requests and posts waiting.
    try:
        status = tmrw.main(prog_name="tmrw", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        status = _fail(
            error.format_message() + (f" See {context.command_path} --help." if context else ""), error.exit_code
        )
    except TmrwError as error:
        status = _fail(str(error), 1)
    except OSError as error:
        status = _fail(f"{error.filename or 'cannot write the output'}: {error.strerror}", 1)
    except click.Abort:
        status = 130
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is saved. A refresh or a read may still run in a thread, and waiting for it would only delay.
    os._exit(status)


def _fail(message: str, status: int) -> int:
    message = without_secrets(" ".join(message.split()))
    if logging.getLogger().handlers:
        logging.getLogger(__name__).error("%s", message)
    else:
        click.echo(f"tmrw: {message}", err=True)
    return status
