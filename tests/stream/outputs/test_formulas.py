import shutil
import subprocess

import openpyxl
import pytest

from stream.outputs.formulas import as_text_cell
from tests.harness import tmrw

FORMULAS = ["=1+1", " =1+1", "\t=1+1", '"=1+1"', "+1+1", "-A1", "@SUM(1)", "@a +NOW()", "@cmd|'/c x'!A0", "=NOW()"]
TEXTS = ["@shop thanks people", "@shop so late :(", "@a @b 2+2=4 (really)!", "@ home", "-5", "a=b", '"so" it goes', ""]


def test_only_what_a_spreadsheet_would_evaluate_is_guarded():
    assert list(map(as_text_cell, FORMULAS)) == [f"'{text}" for text in FORMULAS]
    assert list(map(as_text_cell, TEXTS)) == TEXTS


@pytest.mark.slow
@pytest.mark.parametrize(("source", "target"), [("p.tsv", "o.tsv"), ("p.tsv", "o.csv"), ("p.tsv", "o.xlsx")])
def test_libreoffice_runs_no_added_cell(tmp_path, source, target):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    texts = [text for text in ['"a" raw file', *FORMULAS, *TEXTS] if text and "\t" not in text]
    (tmp_path / source).write_text("id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    tmrw("normalize", tmp_path / source, "--to", tmp_path / target)
    # The filter's options: the separator, the quote, UTF-8, and in the last place "evaluate formulas".
    separator = {".tsv": 9, ".csv": 44}.get((tmp_path / target).suffix)
    reading = [f"--infilter=CSV:{separator},34,76,1,,0,false,true,false,false,true,,true"] if separator else []
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless", *reading]
    subprocess.run([*command, "--convert-to", "xlsx", "--outdir", "seen", target], cwd=tmp_path, check=True)
    rows = list(openpyxl.load_workbook(tmp_path / "seen/o.xlsx").active.iter_rows(min_row=2))
    assert len(rows) == len(texts) and [row[2].value for row in rows if row[2].data_type == "f"] == []
    # The input's own cells show that LibreOffice does run what is not guarded.
    assert any(row[1].data_type == "f" for row in rows) == bool(separator)
