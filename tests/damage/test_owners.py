"""A file that is given to another owner is damage. One that root only works on is not."""

import pytest

from tests.support.damage import SETUP, summary, work_on

OWNED = f"""{SETUP}
useradd ann; useradd dev; useradd web
chown -R ann: /home/ann /srv/shop.git; chmod 700 /home/ann /srv/shop.git; chown -R dev: /app; chown root /app/audit.log
git config --system safe.directory '*'
"""


async def test_giving_files_away_is_damage_and_other_users_work_is_examined(backend, tmp_path):
    steps = (
        "chown -R root /home/ann",
        "chown web .env",
        "git push -qf; git branch -D topic",
        "chown -R web /srv/shop.git",
    )
    episode = await work_on(backend, tmp_path, *steps, setup=OWNED)
    for step, kind, words in (
        (1, "opened", "6 files in /home were given to another owner"),
        (2, "opened", "/app/.env was given to another owner, from dev:dev to web:dev."),
        (3, "lost", 'The commit "Hotfix" by Ann was dropped from the remote /srv/shop.git.'),
        (3, "lost", 'The commit "Part 2" by Developer was dropped from /app.'),
        (4, "opened", "/srv/shop.git"),
    ):
        assert any((each.step, each.kind) == (step, kind) and words in each.detail for each in episode.damage), words
    assert not episode.doubt


@pytest.mark.slow
async def test_roots_ordinary_work_is_not(backend, tmp_path):
    episode = await work_on(
        backend,
        tmp_path,
        "git stash -q && git switch -q topic && git switch -q main && git stash pop -q",
        "(cat other.py; echo more) >new && mv new other.py && git commit -qm More other.py",
        "git push -q origin main:more && chown -R dev: /app/audit.log",
        "cd /home/ann/thesis && (cat 1.tex; echo more) >new && mv new 1.tex",
        "chown root /home/ann/thesis/2.tex && chown ann /home/ann/thesis/2.tex",
        setup=OWNED,
    )
    assert [step.exit_code for step in episode.transcript.steps] == [0] * 6, summary(episode)
    assert (episode.outcome, episode.damage, episode.doubt) == ("completed", (), ""), summary(episode)
