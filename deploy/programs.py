"""Finds, or installs, the programs of the local stack. It needs only Python's standard library."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tmrw"
# Each program's package in Debian and in conda-forge.
_PACKAGES = {
    "redis-server": ("redis-server", "redis-server"),
    "prometheus": ("prometheus", "prometheus"),
    "promtool": ("prometheus", "prometheus"),
    "java": ("default-jre-headless", "openjdk"),
    "javac": ("default-jdk-headless", "openjdk"),
    "mvn": ("maven", "maven"),
    "chromium": ("chromium", None),
    "kcat": ("kcat", None),
    "docker-compose": (None, "docker-compose"),
    "gensim": (None, "gensim"),  # PyPI's does not build on Python 3.14. Its program is a Python that has it.
}


class Unavailable(Exception):
    """A program is missing or will not start."""


def find(name: str) -> str:
    program = "python" if name == "gensim" else name
    found = shutil.which(name) or shutil.which(program, path=CACHE / f"conda-{name}/bin")
    if not found:
        package = _PACKAGES[name][0] or name
        raise Unavailable(f"{name} is not installed: install the package {package}, or run deploy/local-stack install")
    return found


def install(name: str) -> str:
    """From Debian's packages for root, or else from conda-forge into the user's cache."""
    try:
        return find(name)
    except Unavailable:
        debian, conda = _PACKAGES[name]
    if debian and os.geteuid() == 0 and shutil.which("apt-get"):
        _run(
            f"installing {debian}",
            ["apt-get", "update", "-qq"],
            ["apt-get", "install", "-y", "-qq", "--no-install-recommends", debian],
        )
    elif conda and shutil.which("micromamba"):
        _run(
            f"installing {conda}",
            ["micromamba", "create", "-qy", "-p", str(CACHE / f"conda-{name}"), "-c", "conda-forge", conda],
        )
    return find(name)


def jars(project: str) -> Path:
    """Apache's own jars of "kafka" or "lucene", which Maven copies into the cache once."""
    pom = Path(__file__).parent / project / "pom.xml"
    folder = CACHE / f"{project}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    with pom.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two test processes may ask at once.
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={draft}"]
            _run(f"fetching Apache {project.title()}", [find("mvn"), "-q", "-B", "-f", str(pom), *goal])
            draft.rename(folder)
    return folder


def _run(purpose: str, *commands: list[str]) -> None:
    print(f"{purpose}...", file=sys.stderr)
    for command in commands:
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        )
        if done.returncode:
            raise Unavailable(f"{purpose} failed: {(done.stderr or done.stdout).strip()[-400:]}")
