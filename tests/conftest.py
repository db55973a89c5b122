"""Real servers on free ports, and small models. Nothing here reads data from outside the checkout."""

import os
import secrets
import shutil

import pytest
from hypothesis import HealthCheck, settings

from deploy import programs, servers
from tests.harness import Processes, Server, made_up_posts, tmrw

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", deadline=None, max_examples=30_000, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

# A user's own settings must never point a test at their servers.
for name in [name for name in os.environ if name.startswith("TMRW_")]:
    del os.environ[name]


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=4, help="How many times the soak test kills a learner.")


@pytest.fixture(scope="session")
def need():
    """Run something that needs a program. Without the program, skip, or in CI fail."""

    def run(start, *arguments):
        try:
            return start(*arguments)
        except programs.Unavailable as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))

    return run


@pytest.fixture(scope="session")
def kafka(need, tmp_path_factory):
    with Server(servers.start_kafka, tmp_path_factory.mktemp("kafka")) as server:
        need(server.start)
        yield server


@pytest.fixture
def topic(kafka):
    return f"kafka://127.0.0.1:{kafka.port}/t{secrets.token_hex(4)}"


@pytest.fixture
def redis_server(need, tmp_path_factory):
    with Server(servers.start_redis, tmp_path_factory.mktemp("redis")) as server:
        need(server.start)
        yield server


@pytest.fixture
def redis_url(redis_server):
    return f"redis://127.0.0.1:{redis_server.port}"


@pytest.fixture(params=["folder", "redis"])
def location(request, tmp_path):
    return str(tmp_path / "model") if request.param == "folder" else request.getfixturevalue("redis_url")


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def starter_server(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("server")) as started:
        yield started.serve()


@pytest.fixture(scope="session")
def learned_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    (folder / "posts.txt").write_text("\n".join(made_up_posts(6000)))
    tmrw(
        "learn",
        folder / "posts.txt",
        "--model",
        folder / "model",
        "--from-scratch",
        "--keep-repeats",
        "--clusters",
        12,
        "--threads",
        1,
    )
    return folder / "model"


@pytest.fixture
def small_model(learned_once, tmp_path):
    return shutil.copytree(learned_once, tmp_path / "small-model")


@pytest.fixture(scope="session")
def starter():
    from normalizer import Normalizer

    return Normalizer.load()
