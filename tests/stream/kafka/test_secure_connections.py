"""Logins and TLS, against real servers."""

import base64
import http.server
import json
import ssl
import subprocess
import threading
import time

import pytest
from kafka.admin import UserScramCredentialUpsertion

from deploy import servers
from state.errors import TmrwError
from stream.kafka import connection
from stream.kafka.connection import Cluster
from tests.harness import EXACT, Server, status, tmrw
from tests.topics import send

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


@pytest.fixture(scope="module")
def secure_broker(need, certificates, tmp_path_factory):
    """Its address. It takes PLAIN and SCRAM logins, and unsigned OAuth tokens."""
    port, module = servers.free_port(), "org.apache.kafka.common.security.{}LoginModule required {};"
    with Server(servers.start_kafka, tmp_path_factory.mktemp("secure")) as broker:
        settings = {
            "listeners": f"PLAINTEXT://127.0.0.1:{broker.port},SASL_SSL://127.0.0.1:{port}",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,OAUTHBEARER",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": module.format("plain.Plain", f'user_ann="{PASSWORD}"'),
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": module.format("scram.Scram", ""),
            "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": module.format(
                "oauthbearer.OAuthBearer", 'unsecuredLoginStringClaim_sub="broker"'
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(certificates / "keystore.pem"),
        }
        need(broker.start, settings)
        with Cluster.parse(f"kafka://127.0.0.1:{broker.port}/any").administering() as admin:
            admin.alter_user_scram_credentials([UserScramCredentialUpsertion("ann", "SCRAM-SHA-256", PASSWORD)])
        yield f"127.0.0.1:{port}"


def refusal_of(url):
    with pytest.raises(TmrwError) as error:
        Cluster.parse(url).admin()
    assert "hunter" not in str(error.value)
    return str(error.value)


def unsigned_token(seconds):
    parts = ({"alg": "none"}, {"sub": "ann", "exp": time.time() + seconds})
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


def test_kafka_with_sasl_over_tls(secure_broker, certificates, tmp_path, processes, monkeypatch):
    url = f"kafka://ann:{ESCAPED}@{secure_broker}/posts?ssl_cafile={certificates}/server.pem"
    tmrw("produce", "-", url, stdin="one post\n")
    learner = processes.start("learn", url, "--model", tmp_path / "model", "--exit-at-end", *EXACT)
    assert learner.wait() == 0 and status(tmp_path / "model")["posts"] == 1
    assert "hunter" not in learner.output() + (tmp_path / "model/manifest.json").read_text()
    monkeypatch.setattr(connection, "CONNECT_MS", 2000)
    assert "refused the login" in refusal_of(url.replace(ESCAPED, "hunter3"))
    assert "certificate" in refusal_of(url.replace("server.pem", "stranger.pem"))


def test_kafka_with_scram(secure_broker, certificates, monkeypatch):
    url = f"kafka://ann:{PASSWORD}@{secure_broker}/scram?ssl_cafile={certificates}/server.pem&sasl_mechanism=scram-sha-256"
    send(url, ["one post"])
    monkeypatch.setattr(connection, "CONNECT_MS", 2000)
    assert "refused the login: check the user and password" in refusal_of(url.replace(PASSWORD, "hunter3"))
    assert "that it takes SCRAM-SHA-512" in refusal_of(url.replace("sha-256", "sha-512"))


def test_kafka_with_oauth(secure_broker, certificates, tmp_path, monkeypatch):
    asked = []

    class Issuer(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])))
            is_known = self.headers["Authorization"] == "Basic " + base64.b64encode(f"ann:{ESCAPED}".encode()).decode()
            self.send_response(200 if is_known else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": unsigned_token(600), "expires_in": 600}).encode())

    url = f"kafka://{secure_broker}/oauth?ssl_cafile={certificates}/server.pem&sasl_mechanism=OAUTHBEARER"
    assert "needs either oauth_token_file" in refusal_of(url)
    (tmp_path / "token").write_text(unsigned_token(600) + "\n")
    send(f"{url}&oauth_token_file={tmp_path}/token", ["thx"])

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates / "keystore.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "server.pem"))
    with http.server.HTTPServer(("127.0.0.1", 0), Issuer) as issuer:
        issuer.socket = tls.wrap_socket(issuer.socket, server_side=True)
        threading.Thread(target=issuer.serve_forever, daemon=True).start()
        granted = url.replace("//", f"//ann:{ESCAPED}@", 1)
        granted += f"&oauth_token_url=https://127.0.0.1:{issuer.server_port}/token&oauth_scope=posts"
        assert tmrw("normalize", granted, "--exit-at-end") == "thanks\n"
        assert asked == [b"grant_type=client_credentials&scope=posts"]
        assert "HTTP 401" in refusal_of(granted.replace(ESCAPED, "hunter3"))
        assert "must begin with https" in refusal_of(granted.replace("https:", "http:"))
        issuer.shutdown()

    monkeypatch.setattr(connection, "CONNECT_MS", 2000)
    (tmp_path / "token").write_text(unsigned_token(-600))
    assert "check the token" in refusal_of(f"{url}&oauth_token_file={tmp_path}/token")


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
