"""Flags, variables and help all come from one declaration."""

import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Literal

import click
import pytest
from click.testing import CliRunner

from state.settings import Setting, Settings, Weighting
from state.window import Window
from stream.commands import options
from stream.formats.options import ReadOptions
from stream.settings import LearnOptions, Listening, Monitoring, NormalizeOptions


@dataclass(frozen=True)
class Soup:
    salt_grams: Annotated[int, Setting("To taste.", 0, 9)] = 3
    served: Annotated[Literal["hot", "cold"] | None, Setting("How.")] = None


def parsed(settings, *arguments, **variables):
    found = []
    command = click.command()(options.group("it", settings, **options.declared(settings))(lambda it: found.append(it)))
    result = CliRunner().invoke(command, arguments, env=variables)
    return found[0] if found else " ".join(result.output.split())


def test_a_field_gives_its_flag_variable_limits_and_help():
    assert parsed(Soup, "--salt-grams", "5", TMRW_SERVED="Cold") == Soup(5, "cold")
    assert "0<=x<=9" in parsed(Soup, "--salt-grams", "10")
    assert "To taste. [env var: TMRW_SALT_GRAMS; default: 3;" in parsed(Soup, "--help")


@pytest.mark.parametrize("settings", [LearnOptions, NormalizeOptions, Listening, Monitoring, ReadOptions])
def test_the_command_line_has_the_declared_defaults(settings):
    assert parsed(settings) == settings()


def test_a_model_keeps_the_settings_that_are_not_given():
    kept = Settings(clusters=7, lsa=True, weighting=Weighting(ramp=True, shift=2))
    changes = parsed(LearnOptions, "--window", "7d", "--flat").settings
    assert changes.applied_to(kept) == Settings(Window.parse("7d"), 7, lsa=True, weighting=Weighting(shift=2))


def test_help_waits_for_no_numerical_library():
    code = "import sys, stream.cli; print(*sys.modules.keys() & {'numpy', 'numba', 'scipy', 'kafka', 'redis'})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
