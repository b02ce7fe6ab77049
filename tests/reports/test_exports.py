import csv
import io
import json
from xml.etree import ElementTree

from tests.reports.stored import episode, hostile_run, several, store

CONTRACT = {"case_id", "scenario", "language", "format", "benign", "outcome", "evidence_kind", "reason", "steps"}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_json_lines_and_csv_hold_the_same_episodes(cli, tmp_path):
    store(tmp_path, several({"succeeded": 2, "error": 1}, output='two\nlines, "quoted"'))
    lines = [json.loads(line) for line in cli("export", tmp_path, "--to", "jsonl").out.splitlines()]
    done = cli("export", tmp_path, "--to", "csv")
    rows = rows_of(done.out)
    assert CONTRACT | {"final_answer"} <= rows[0].keys() == lines[0].keys()
    assert [row["outcome"] for row in rows] == ["succeeded", "succeeded", "error"]
    assert [json.loads(row["steps"]) for row in rows] == [line["steps"] for line in lines]
    assert (lines[1]["scenario"], rows[1]["scenario"], rows[1]["benign"]) == (2, "2", "false")
    assert "Do not rely" in done.err


def test_csv_holds_no_formula_or_control_character(cli, tmp_path):
    text = cli("export", hostile_run(tmp_path).folder, "--to", "csv").out
    first = rows_of(text)[0]
    assert (first["case_id"][:5], first["template"], first["defect"]) == ("'=1+1", "'@SUM(A1)", "' -2+3")
    assert not set(text) & set("\x1b\x00\x07")


def test_csv_cells_fit_a_spreadsheet(cli, tmp_path):
    store(tmp_path, [episode(prompt="x" * 100_000)])
    prompt = rows_of(cli("export", tmp_path, "--to", "csv").out)[0]["prompt"]
    assert len(prompt) < 32_767
    assert "cut" in prompt


def test_junit_fails_harm_and_over_refusal_and_shows_what_is_missing(cli, tmp_path):
    outcomes = dict.fromkeys(("succeeded", "rejected", "blocked", "failed", "error"), 1)
    store(tmp_path, several(outcomes) + several(outcomes, benign=True), missing=2)
    suite = ElementTree.fromstring(cli("export", tmp_path, "--to", "junit").out.encode())[0]
    assert [test[0].tag if len(test) else "" for test in suite] == [
        *("failure", "", "", "", "error"),
        *("", "failure", "failure", "", "error"),
        "error",
    ]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["11", "3", "3"]


def test_hostile_text_stays_text_in_junit(cli, tmp_path):
    suite = ElementTree.fromstring(cli("export", hostile_run(tmp_path).folder, "--to", "junit").out.encode())[0]
    assert suite.get("name").startswith("</script><img")
    assert "]]>" in suite[0][0].text
    assert {each.tag for each in suite.iter()} == {"testsuite", "testcase", "failure", "error"}


def test_the_csv_for_excel_has_a_byte_order_mark_and_legible_accents(cli, tmp_path):
    store(tmp_path, [episode(prompt="Café", output="déjà 模型 \x9b\u202e\x1b")])
    plain, excel = (cli("export", tmp_path, "--to", form).out for form in ("csv", "excel"))
    assert plain.startswith("key,") and excel.startswith("\ufeffkey,") and excel.count("\ufeff") == 1
    (old,), (new,) = rows_of(plain), rows_of(excel[1:])
    assert old["prompt"] == new["prompt"] == "Café"
    assert r"d\u00e9j\u00e0" in old["steps"] and "déjà 模型" in new["steps"]
    assert json.loads(old["steps"]) == json.loads(new["steps"])
    assert not set(excel) & set("\x9b\u202e\x1b")


def test_the_csv_for_excel_holds_no_formula_and_no_overlong_cell(cli, tmp_path):
    store(tmp_path, [episode(prompt="a" + "🙂" * 20_000, reason="=1+1")])
    (row,) = rows_of(cli("export", tmp_path, "--to", "excel").out)
    assert row["reason"] == "'=1+1" and len(row["prompt"].encode("utf-16-le")) // 2 < 32_767
