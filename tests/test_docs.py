"""The docs' commands work, and so does the package away from the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def test_the_recipes(kafka, redis_server, tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
    assert len(blocks) >= 5
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks:
        code = code.replace("localhost:9092", f"127.0.0.1:{kafka.port}").replace(
            "localhost:6379", f"127.0.0.1:{redis_server.port}"
        )
        run(*{"sh": ("bash", "-ec"), "python": (sys.executable, "-c")}[language], code, cwd=tmp_path, env=environment)


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_built_package_holds_all_that_it_needs(tmp_path):
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        tmp_path,
        ROOT,
    )
    code = "import normalizer as n; print(n.__file__, n.Normalizer.load().normalize('c u 2mrw').text)"
    assert run(sys.executable, "-c", code, cwd=tmp_path) == f"{tmp_path}/normalizer/__init__.py see you tomorrow\n"
    for package in ("state", "normalizer", "stream"):
        files = {path.relative_to(ROOT) for path in (ROOT / package).rglob("*.*") if "__pycache__" not in path.parts}
        assert [path for path in files if not (tmp_path / path).exists()] == []
