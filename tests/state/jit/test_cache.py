"""Compiled kernels are kept between runs, and never outlive their sources."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import state


@pytest.fixture
def install(tmp_path):
    shutil.copytree(Path(state.__file__).parent, tmp_path / "state", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "state/probe.py").write_text(
        "from state.jit.kernel import kernel\nfrom state.text.keys import KEY_SEED\n"
        "@kernel\ndef seed():\n    return KEY_SEED\n"
    )
    return tmp_path


def run(install, **environment):
    kept = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "PYTHONPATH")}
    script = "from state.probe import seed; print(seed(), bool(seed.stats.cache_hits))"
    return subprocess.check_output(
        [sys.executable, "-c", script], cwd=install, env=kept | environment, text=True
    ).split()


def test_a_change_in_another_file_makes_a_kernel_stale(install):
    (seed, was_cached), again = run(install), run(install)
    assert was_cached == "False" and again == [seed, "True"]
    keys = install / "state/text/keys.py"
    keys.write_text(keys.read_text().replace(f"KEY_SEED = {seed}", "KEY_SEED = 12345"))
    assert run(install) == ["12345", "False"]


def test_it_runs_where_nothing_can_be_written(install):
    # Root ignores permissions, so files stand where the cache's folders would be made.
    for folder in [install / "state", *filter(Path.is_dir, (install / "state").iterdir())]:
        (folder / "__pycache__").touch()
    nowhere = str(install / "state/__pycache__")
    assert [run(install, HOME=nowhere, XDG_CACHE_HOME=nowhere)[1] for _ in range(2)] == ["False", "False"]
