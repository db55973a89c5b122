"""Logins and TLS, against real servers."""

import subprocess

import pytest

from deploy import servers
from tests.harness import EXACT, Server, status, tmrw

PASSWORD, ESCAPED = "hunter@2", "hunter%402"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    for name in ("server", "stranger"):
        request = f"req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem -subj /CN={name}"
        subprocess.run(
            ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
    (folder / "keystore.pem").write_text((folder / "server.key").read_text() + (folder / "server.pem").read_text())
    return folder


def test_kafka_with_sasl_over_tls(need, certificates, tmp_path, processes):
    port, login = servers.free_port(), "org.apache.kafka.common.security.plain.PlainLoginModule required"
    with Server(servers.start_kafka, tmp_path) as broker:
        settings = {
            "listeners": f"PLAINTEXT://127.0.0.1:{broker.port},SASL_SSL://127.0.0.1:{port}",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} user_ann="{PASSWORD}";',
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(certificates / "keystore.pem"),
        }
        need(broker.start, settings)
        url = f"kafka://ann:{ESCAPED}@127.0.0.1:{port}/posts?ssl_cafile={certificates}/server.pem"
        tmrw("produce", "-", url, stdin="one post\n")
        learner = processes.start("learn", url, "--model", tmp_path / "model", "--exit-at-end", *EXACT)
        assert learner.wait() == 0 and status(tmp_path / "model")["posts"] == 1
        assert "hunter" not in learner.output() + (tmp_path / "model/manifest.json").read_text()
        for wrong in (url.replace(ESCAPED, "hunter3"), url.replace("server.pem", "stranger.pem")):
            refusal = tmrw("produce", "-", wrong, fails=True)
            assert "login" in refusal and "hunter" not in refusal


def test_redis_with_a_password_over_tls(need, certificates, tmp_path, small_model):
    port = servers.free_port()
    tls = f"--tls-port {port} --tls-auth-clients no"
    tls += f" --tls-cert-file {certificates}/server.pem --tls-key-file {certificates}/server.key"
    with Server(servers.start_redis, tmp_path) as server:
        need(server.start, "--requirepass", PASSWORD, *tls.split())
        url = f"rediss://:{ESCAPED}@127.0.0.1:{port}/2?ssl_ca_certs={certificates}/server.pem&prefix=team"
        tmrw("copy", small_model, url)
        assert tmrw("normalize", "--model", url, stdin="see you 2mrw") == "see you tomorrow\n"
        for wrong, cause in (
            (url.replace(ESCAPED, "hunter3"), "password"),
            (url.replace("server.pem", "stranger.pem"), "certificate"),
        ):
            refusal = tmrw("status", "--model", wrong, fails=True)
            assert cause in refusal and "hunter" not in refusal
