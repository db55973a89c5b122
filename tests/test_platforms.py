"""What a machine may lack: Linux's own calls, or an extra."""

import ctypes
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from state.errors import TmrwError
from state.model import Model
from state.storage import folder
from stream import memory, plots


def test_a_folder_is_written_as_windows_allows(small_model, monkeypatch):
    replace, open_file, refusals = os.replace, os.open, [PermissionError("a reader has it open")] * 2

    def replace_when_free(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    def open_no_folder(path, *arguments, **options):
        assert not Path(path).is_dir()
        return open_file(path, *arguments, **options)

    for module in (folder, memory):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(os, "replace", replace_when_free)
    monkeypatch.setattr(os, "open", open_no_folder)
    monkeypatch.delattr(ctypes, "CDLL")
    Model(small_model).update(lambda manifest: manifest.positions.update(mine="1"))
    memory.release_freed()
    assert Model(small_model).manifest().positions["mine"] == "1" and not refusals


def test_a_plot_says_what_to_install(starter, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(TmrwError, match="pip install matplotlib"):
        plots.plot(starter.snapshot, ["cat", "dog"], "skipgram", "map", tmp_path / "map.png")
