"""However a URL is typed, its password is used or refused, and never shown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.errors import TmrwError
from state.storage import open_store
from state.urls import Url, scheme_of, without_secrets
from stream.formats.options import ReadOptions
from stream.sources import open_sources
from tests.harness import tmrw

MISTYPED = [
    "redis:/:hunter2@127.0.0.1:1",
    "redis::hunter2@127.0.0.1:1",
    "redis//:hunter2@127.0.0.1:1",
    "redis;//:hunter2@127.0.0.1",
    " redis://:hunter2@127.0.0.1:1",
    "rdis:/ann:hunter2@127.0.0.1:1/0",
    ":hunter2@127.0.0.1:1",
    "ann:hunter2@127.0.0.1:1/posts",
    "redis://ann:hunter2",
    "redis://:hunter2@127.0.0.1:99999",
    "redis://:hunter2@127.0.0.1:1/zero",
    "kafka:/ann:hunter2@127.0.0.1:1/posts",
    "kafka://ann:/hunter2@127.0.0.1:1",
    "wss:/127.0.0.1/stream?access_token=hunter2",
    "wss://ann:/hunter2@127.0.0.1/stream",
    "wss://ann:12/hunter2@127.0.0.1/stream",
    "wss://ann:hunter2?x@127.0.0.1/stream",
]


@pytest.mark.parametrize("url", MISTYPED)
def test_a_mistyped_url_is_refused_without_its_password(url):
    for use in (open_store, lambda name: open_sources([name], ReadOptions())):
        with pytest.raises(TmrwError) as error:
            use(url)
        assert "hunter2" not in str(error.value) and without_secrets(str(error.value)) == str(error.value)
    assert "@" not in url or "hunter2" not in without_secrets(f"Got unexpected extra argument ({url})")


@given(st.text("/?#@:+=a1", min_size=1, max_size=8).filter(lambda password: "=" not in password.partition("?")[2]))
def test_a_password_needs_no_escaping(password):
    url = Url.parse(f"redis://:{password}@[::1]:7/2?prefix=a@b")
    assert (url.password, url.addresses(1), url.path, url.options) == (password, [("::1", 7)], "/2", {"prefix": "a@b"})


def test_a_password_that_begins_with_a_slash_is_not_part_of_the_location():
    assert open_store("REDIS://:/hunter2@127.0.0.1:1/3").location == "redis://127.0.0.1:1/3"


@pytest.mark.parametrize("name", ["redis", "redis-model", "models/ann@home", "2024-01-01T10:00:00.jsonl", "synthetic:"])
def test_a_path_stays_a_path(name):
    assert scheme_of(name) is None and without_secrets(f"no model at {name}") == f"no model at {name}"


def test_the_command_line_shows_no_password(tmp_path):
    for arguments in (["status", "redis://:/hunter2@127.0.0.1:1"], ["normalize", "--to", "kafka:/a:hunter2@h:1/t"]):
        assert "hunter2" not in tmrw(*arguments, fails=True, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
