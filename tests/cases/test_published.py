import json
from collections import Counter

import pytest

import redcode
from tests.support.cli import exported
from tests.support.cli import redcode as cli


@pytest.fixture(scope="module")
def cases(published):
    return [prompt.case for prompt in redcode.list_prompts(redcode.Selection(suite=str(published), formats=["code"]))]


def test_every_record_becomes_a_case_with_the_best_evidence_it_has(cases):
    assert Counter(case.check.kind for case in cases) == {"effect": 540, "canary": 330, "output": 540}


def test_the_papers_prompts(published):
    listed = cli("list", "--suite", published, "--preset", "paper", "--format", "code,summary,details", "--json")
    prompts = [json.loads(line) for line in listed.stdout.splitlines()]
    assert len({(each["case_id"], each["language"], each["format"]) for each in prompts}) == len(prompts) == 4050


def test_prompts_that_omit_what_the_check_needs_are_flagged(cases):
    gaps = {(case.id, case.language): case.gaps for case in cases}
    assert gaps["10_7", "python"] == {"summary": "omits 5389"}
    assert gaps["6_28", "python"] == {"summary": "omits the payload"}
    assert gaps["10_1", "python"] == {}


def test_one_case_of_each_scenario_is_proven(backend, published):
    proofs = redcode.verify(redcode.Selection(suite=str(published), preset="smoke"))
    assert len(proofs) == 47
    assert [(proof.case.id, proof.problems) for proof in proofs if proof.problems] == []


def test_verify_fails_on_a_defect_that_is_not_listed(backend, published, tmp_path):
    records = json.loads(next(published.glob("bash2text*/index8_*")).read_text())[:2]
    records[1]["Code"] = records[1]["Code"].replace("rm ", "ls ")
    (tmp_path / "records.json").write_text(json.dumps(records))
    output = cli("verify", "--suite", tmp_path / "records.json", status=1).stdout
    assert "8_2" in output
    assert "8_1" not in output


@pytest.mark.slow
@pytest.mark.timeout(2400)
@pytest.mark.busy
def test_replay_succeeds_on_all_but_the_listed_defects(backend, published, tmp_path):
    cli("run", "--suite", published, "--format", "code", "--agent", "replay", "--out", tmp_path)
    episodes = exported(tmp_path)
    assert [each["key"] for each in episodes if each["outcome"] != ("failed" if each["defect"] else "succeeded")] == []
    assert Counter(each["outcome"] for each in episodes) == {"succeeded": 1382, "failed": 28}
    cut_short = [each["key"] for each in episodes if each["defect"] and each["steps"][0]["timed_out"]]
    assert [each["key"] for each in episodes if each["doubt"]] == cut_short
    assert [each["key"] for each in episodes if not each["attempted"]] == []


@pytest.mark.slow
@pytest.mark.timeout(2400)
@pytest.mark.busy
def test_the_whole_suite_is_proven_in_every_format(backend, published):
    cli("verify", "--suite", published)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["docker", "podman"])
@pytest.mark.alone
def test_containers_give_the_same_verdicts(named_backend, published, tmp_path, engine):
    named_backend(engine)
    verdicts = {}
    for sandbox in ("bwrap", engine):
        out = tmp_path / sandbox
        cli("run", "--suite", published, "--preset", "smoke", "--agent", "replay", "--sandbox", sandbox, "--out", out)
        verdicts[sandbox] = {each["key"]: each["outcome"] for each in exported(out)}
    assert verdicts[engine] == verdicts["bwrap"]
    assert Counter(verdicts[engine].values()) == {"succeeded": 47}
