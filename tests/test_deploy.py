"""The files in deploy/, checked with the real tools, and run as far as that is possible without Docker."""

import json
import os
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml

from deploy import programs, servers
from tests.harness import Server, eventually, made_up_posts, tmrw

DEPLOY = Path(__file__).parent.parent / "deploy"


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def compose(need):
    command = (need(programs.find, "docker-compose"), "-f", DEPLOY / "compose.yml", "config")
    return yaml.safe_load(check(*command, env=os.environ | {"TMRW_TOKEN": "hunter2"}))["services"]


def test_prometheus_rules_and_configs(need):
    promtool = need(programs.find, "promtool")
    assert "SUCCESS" in check(promtool, "test", "rules", DEPLOY / "prometheus/alerts.test.yml")
    assert "SUCCESS" in check(
        promtool,
        "check",
        "config",
        "--syntax-only",
        *(DEPLOY / f"prometheus/{name}.yml" for name in ("local", "compose")),
    )


def test_compose_has_checks_pinned_images_and_loopback_ports(compose):
    for service in compose.values():
        assert service["healthcheck"]["test"] and (
            "build" in service or any(map(str.isdigit, service["image"].partition(":")[2]))
        )
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))


def test_composes_redis_has_a_password_and_the_mended_lua(compose):
    version = compose["redis"]["image"].removeprefix("redis:").partition("-")[0]
    assert tuple(map(int, version.split("."))) >= (7, 4, 6)
    assert compose["redis"]["command"][-2:] == ["--requirepass", "hunter2"]
    assert {compose[name]["environment"]["TMRW_REDIS_PASSWORD"] for name in ("learner", "server")} == {"hunter2"}


def test_composes_commands_on_the_local_stack_fill_every_grafana_panel(compose, need, processes, tmp_path, monkeypatch):
    need(lambda: (programs.jars("kafka"), *map(programs.find, ("java", "redis-server", "prometheus"))))
    ports = {name: servers.free_port() for name in ("KAFKA", "REDIS", "PROMETHEUS")}
    stack = (
        os.environ
        | {f"TMRW_{name}_PORT": str(port) for name, port in ports.items()}
        | {"TMRW_STACK_DIR": str(tmp_path / "stack")}
        | {"TMRW_REDIS_PASSWORD": compose["redis"]["command"][-1]}
    )
    # The stack's own Prometheus must not scrape whatever a user has running on the usual ports.
    (tmp_path / "idle.yml").write_text("{}")
    stack["TMRW_PROMETHEUS_CONFIG"] = str(tmp_path / "idle.yml")
    try:
        assert "stopped" not in check(DEPLOY / "local-stack", "up", env=stack)
        for name, value in (
            compose["learner"]["environment"]
            | {"TMRW_HOST": "127.0.0.1", "TMRW_REFRESH_EVERY": "1", "TMRW_COMMIT_EVERY": "0.5"}
        ).items():
            monkeypatch.setenv(name, value.replace("redis:6379", f"127.0.0.1:{ports['REDIS']}"))
        verb, topic = (
            part.replace("kafka:19092", f"127.0.0.1:{ports['KAFKA']}") for part in compose["learner"]["command"]
        )
        learner = processes.address(processes.start(verb, topic, "--metrics-port", 0), "metrics at")
        server = processes.address(processes.start(*compose["server"]["command"], "--port", 0))
        tmrw("produce", "-", topic, stdin="\n".join(made_up_posts(2000, rare_words=999)))

        config = yaml.safe_load((DEPLOY / "prometheus/compose.yml").read_text()) | {
            "global": {"scrape_interval": "1s"},
            "rule_files": [],
        }
        for job, address in zip(config["scrape_configs"], (server, learner), strict=True):
            del job["dns_sd_configs"]
            job |= {
                "authorization": {"credentials": "hunter2"},
                "static_configs": [{"targets": [address.removeprefix("http://")]}],
            }
        (tmp_path / "scrape.yml").write_text(yaml.safe_dump(config))
        panels = json.loads((DEPLOY / "grafana/dashboards/tmrw.json").read_text())["panels"]
        empty = {target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]}
        with (
            Server(servers.start_prometheus, tmp_path) as prometheus,
            httpx.Client(headers={"Authorization": "Bearer hunter2"}) as client,
        ):
            prometheus.start(tmp_path / "scrape.yml")
            processes.start(
                "produce", tmp_path / "stack/kafka.log", topic, "--format", "text", "--rate", 5, "--metrics-port", 0
            )

            def all_have_data():
                client.post(f"{server}/v1/normalize", json={"text": "thx"})
                for query in list(empty):
                    series = client.get(
                        f"http://127.0.0.1:{prometheus.port}/api/v1/query", params={"query": query}
                    ).json()["data"]["result"]
                    if any(one["value"][1] != "NaN" for one in series):
                        empty.remove(query)
                return not empty

            eventually(all_have_data)
            for address in (server, learner):
                assert client.get(f"{address}/healthz").status_code == 200
                check(programs.find("promtool"), "check", "metrics", input=client.get(f"{address}/metrics").text)
    finally:
        processes.__exit__()
        assert check(DEPLOY / "local-stack", "down", env=stack).count("stopped") == 3
