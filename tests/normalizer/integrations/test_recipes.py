"""The blocks of docs/pipelines.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import normalizer.integrations.spacy  # noqa: F401  A checkout that is not installed has no entry point.
from tests.harness import made_up_posts

PAGE = (Path(__file__).parents[3] / "docs/pipelines.md").read_text()
SCIKIT_LEARN, SPACY, SPARK = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("code", [SCIKIT_LEARN, SPACY], ids=["scikit-learn", "spacy"])
def test_a_recipe_runs(code):
    exec(code, {})


@pytest.mark.slow
def test_a_backfill_on_spark(starter, tmp_path):
    pytest.importorskip("pyspark")
    texts = [None, *made_up_posts(20_000)]
    ids = [1234567890123456789 + n for n in range(len(texts))]
    posts = pa.table({"id": ids, "reply_to": [None, *ids[:-1]], "text": texts})
    (tmp_path / "posts.parquet").mkdir()
    for part, start in enumerate(range(0, len(texts), 6000)):
        pq.write_table(posts.slice(start, 6000), tmp_path / f"posts.parquet/{part}.parquet")
    variables = {
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    subprocess.run([sys.executable, "-c", SPARK], cwd=tmp_path, env=os.environ | variables, check=True)
    written = pq.read_table(tmp_path / "normalized.parquet").sort_by("id").to_pydict()
    assert (
        written == posts.to_pydict() | {"normalized": starter.normalize_column(texts)}
        and written["normalized"] != texts
    )
