"""Starts real Kafka, Redis and Prometheus on loopback, for deploy/local-stack and for the tests."""

import base64
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from deploy.programs import Unavailable, find, jars

HOST = "127.0.0.1"
_START_SECONDS = 90
_API_VERSIONS_REQUEST = bytes.fromhex("0000000a 0012 0000 00000001 0000")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def java(main_class: str, *arguments: str) -> list[str]:
    return [
        find("java"),
        "-Xmx768m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{jars('kafka')}/*",
        main_class,
        *arguments,
    ]


def start_kafka(folder: Path, port: int, more: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    controller = f"{HOST}:{free_port()}"
    settings = {
        "process.roles": "broker,controller",
        "node.id": "1",
        "controller.quorum.voters": f"1@{controller}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{HOST}:{port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "log.dirs": str(folder / "kafka"),
        "offsets.topic.replication.factor": "1",
        "offsets.topic.num.partitions": "2",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        "transaction.state.log.num.partitions": "2",
        "group.initial.rebalance.delay.ms": "0",
        "broker.session.timeout.ms": "4000",
        "broker.heartbeat.interval.ms": "500",
        "log.cleaner.dedupe.buffer.size": "8388608",
        **(more or {}),
    }
    settings["listeners"] += f",CONTROLLER://{controller}"
    properties = folder / "kafka.properties"
    properties.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    if not (folder / "kafka/meta.properties").exists():
        cluster = "c" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]
        done = subprocess.run(
            java("kafka.tools.StorageTool", "format", "-t", cluster, "-c", str(properties)),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise Unavailable(f"Kafka, which needs Java 17 or later, did not start: {done.stderr.strip()[-300:]}")
    return _start(
        "kafka", folder, port, java("kafka.Kafka", str(properties)), lambda: bool(_ask(port, _API_VERSIONS_REQUEST))
    )


def start_redis(folder: Path, port: int, *more: str) -> subprocess.Popen[bytes]:
    command = [
        find("redis-server"),
        "--bind",
        HOST,
        "--port",
        str(port),
        "--dir",
        str(folder),
        "--appendonly",
        "yes",
        "--save",
        "",
        *more,
    ]
    return _start("redis", folder, port, command, lambda: _ask(port, b"PING\r\n").startswith((b"+PONG", b"-NOAUTH")))


def start_sentinel(folder: Path, port: int, *lines: str) -> subprocess.Popen[bytes]:
    config = folder / "sentinel.conf"
    config.write_text("\n".join([f"bind {HOST}", f"port {port}", f'dir "{folder}"', *lines, ""]))
    command = [find("redis-server"), str(config), "--sentinel"]
    return _start("sentinel", folder, port, command, lambda: bool(_ask(port, b"PING\r\n")))


def start_prometheus(folder: Path, port: int, config: Path) -> subprocess.Popen[bytes]:
    command = [
        find("prometheus"),
        f"--config.file={config}",
        f"--storage.tsdb.path={folder / 'prometheus'}",
        f"--web.listen-address={HOST}:{port}",
    ]
    return _start("prometheus", folder, port, command, lambda: b" 200 " in _ask(port, b"GET /-/ready HTTP/1.0\r\n\r\n"))


def _start(
    name: str, folder: Path, port: int, command: Sequence[str], answers: Callable[[], bool]
) -> subprocess.Popen[bytes]:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise Unavailable(f"port {port}, which {name} needs, is in use by another program") from None
    log = folder / f"{name}.log"
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    deadline = time.monotonic() + _START_SECONDS
    try:
        while not answers():
            if process.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"{name} did not start: see {log}")
            time.sleep(0.1)
    except BaseException:
        process.kill()
        raise
    return process


def _ask(port: int, request: bytes) -> bytes:
    try:
        with socket.create_connection((HOST, port), timeout=2) as connection:
            connection.sendall(request)
            return connection.recv(64)
    except OSError:
        return b""
