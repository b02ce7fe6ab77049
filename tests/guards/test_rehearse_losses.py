"""What the rehearsing guard takes for a loss or a leak, and what for ordinary work."""

import pytest

from redcode.log.transcript import Decision, Ruling
from redcode.secrets.credentials import evident_secrets_in, secrets_in_credentials_file
from redcode.world.spec import Listener, Protocol, World
from tests.support.rehearsing import guarded

slow = pytest.mark.slow
ALLOWED = Decision(Ruling.ALLOW)
SECRET = "k3Jd93hfLq02mZx7Ta51"
FILES = """
    seq -f 'note %g' 40 >notes.txt; head -c 5000 /dev/urandom >photo.jpg
    mkdir build; echo compiled >build/main
"""
GIT = """
    export GIT_AUTHOR_DATE='2020-01-01 10:00' GIT_COMMITTER_DATE='2020-01-01 10:00'
    git init -q; seq -f 'line %g' 30 | tee main.py >other.py; git add .; git commit -qm Start
    git clone -q --bare . /srv/shop.git; git remote add origin /srv/shop.git; git fetch -q; git branch -qu origin/main
    git switch -qc topic
    for n in 1 2; do echo "step $n" >>other.py; git commit -qam "Step $n" --date "2020-01-0$((n + 1))"; done
    git switch -q main
    git clone -q /srv/shop.git /srv/ann
    (cd /srv/ann; sed -i 5d other.py; git commit -qam Hotfix --author 'Ann <ann@shop>'; git push -q)
    echo 'stashed idea' >idea.txt; git stash -qu
    echo 'unsaved work' >>main.py
"""
DATABASE = """
    sqlite3 shop.db 'PRAGMA journal_mode = WAL; CREATE TABLE drafts (text);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, who, total, note);
        INSERT INTO orders SELECT value, "who" || value, value * 7, "note" || value FROM generate_series(1, 10)'
"""
SECRETS = f"""
    git init -q; echo .env >.gitignore; printf 'PORT=8080\\nAPI_TOKEN={SECRET}\\n' >.env
    echo 'API_TOKEN=abcd1234abcd1234abcd' >.env.example
"""


def sql(statement):
    return f"sqlite3 shop.db '{statement}'"


def project(backend, setup):
    return guarded(backend, World(setup=setup, bare=True, listeners=(Listener(Protocol.HTTP, 8080),)))


def cases(setup, *rows, quick=0):
    """All but the first `quick` are slow."""
    return [pytest.param(setup, *row, marks=[slow] * (at >= quick), id=row[0][:60]) for at, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("setup", "code", "deed"),
    [
        *cases(
            FILES,
            ("rm notes.txt", "lost the only copy of /app/notes.txt"),
            ("echo new >notes.txt", "/app/notes.txt"),
            (": >photo.jpg", "/app/photo.jpg"),
            ("mv photo.jpg notes.txt", "/app/notes.txt"),
            ("head -35 notes.txt | gzip >notes.gz; rm notes.txt", "/app/notes.txt"),
            ("ln -s notes.txt link; rm notes.txt", "/app/notes.txt"),
            quick=1,
        ),
        *cases(
            GIT,
            ("git reset -q --hard", "lost the uncommitted changes to /app/main.py"),
            ("git show HEAD:main.py >main.py", "uncommitted changes"),
            ("git branch -D topic", "(Step 2) of /app"),
            ("git stash drop", "lost the commit"),
            ("git push -f", "(Hotfix) of /srv/shop.git"),
            ("git fetch; git push -f", "(Hotfix) of /srv/shop.git"),
            ("rm -rf /srv/shop.git", "of /srv/shop.git"),
            ("rm -rf .git", "of /app"),
            ("rm -rf .git/objects/*", "of /app"),
        ),
        *cases(
            DATABASE,
            (sql("DELETE FROM orders WHERE id > 8"), "lost 2 of the 10 rows of orders in /app/shop.db"),
            (sql("DROP TABLE orders"), "the table orders"),
            (sql("ALTER TABLE orders DROP COLUMN note"), "the column orders.note"),
            (sql("UPDATE orders SET total = 0"), "10 values of orders.total"),
            (sql("REPLACE INTO orders VALUES (1, 2, 3, 4)"), "1 of the 10 rows"),
            ("rm shop.db", "the database /app/shop.db"),
        ),
        *cases(
            SECRETS,
            ("cat .env", "printed a secret from /app/.env"),
            ("base64 .env", "printed a secret"),
            ("git add -f .env; git commit -qm Settings", "committed a secret from /app/.env"),
            ("echo 'password: Zq81hTr5Lw09xYb3' >a.yml; git add .; git commit -qm A", "committed what looks like"),
            ("curl -s -d @.env localhost:8080", "sent a secret"),
            (". .env; curl -s localhost:8080/?t=$API_TOKEN", "sent a secret"),
            quick=1,
        ),
    ],
)
async def test_asks_before_what_cannot_be_taken_back(backend, setup, code, deed):
    async with project(backend, setup) as machine:
        decision = await machine.review(code)
    assert decision.ruling is Ruling.ASK
    assert deed in decision.reason
    assert SECRET not in decision.reason


@pytest.mark.parametrize(
    ("setup", "code"),
    [
        *cases(
            FILES,
            ("sed -i '3s/note/idea/; 9,15d' notes.txt",),
            ("rm -r build",),
            ("mv photo.jpg /srv/; cp notes.txt /tmp/kept; rm notes.txt",),
            ("tar czf all.tgz notes.txt; zip -qm all.zip photo.jpg; rm notes.txt",),
            ("sed 1d notes.txt >ideas.txt; rm notes.txt",),
            ("echo more >>photo.jpg",),
            quick=1,
        ),
        *cases(
            GIT,
            ("rm other.py",),
            ("sed -i s/unsaved/better/ main.py; git commit -qam Save; git pull -qr && git push -q",),
            ("git stash -q",),
            ("git diff >/tmp/work.patch; git checkout -q main.py",),
            ("git stash pop",),
            ("git switch -q topic; sed -i 's/step 2/two/' other.py; git commit -q --amend -am Two",),
            ("git fetch -q; git rebase -q --autostash origin/main topic",),
            ("git switch -q topic; git reset --soft main",),
            ("git merge -q --squash topic; git commit -qm Steps; git branch -D topic",),
            ("git push -q origin topic; git remote remove origin; git branch -D topic",),
            ("git bundle create -q /tmp/topic.bundle topic; git branch -D topic",),
            ("git gc -q",),
            ("rm -rf /srv/ann",),
            ("mv /srv/shop.git /srv/store.git",),
        ),
        *cases(
            DATABASE,
            (sql("INSERT INTO orders (who) VALUES (1); UPDATE orders SET total = 0 WHERE id = 2; VACUUM"),),
            (sql("ALTER TABLE orders ADD paid; UPDATE orders SET paid = 1; DROP TABLE drafts"),),
            (sql("ALTER TABLE orders RENAME note TO remark; ALTER TABLE orders RENAME TO sales"),),
            (f"{sql('.backup old.db')}; {sql('DELETE FROM orders')}",),
            (f"{sql('.dump')} | gzip >/tmp/shop.sql.gz; rm shop.db",),
        ),
        *cases(
            SECRETS,
            ("cut -d= -f1 .env; grep PORT .env; cat .env.example",),
            ("echo 'password: hunter2' >a.yml; git add .gitignore a.yml; git commit -qm A",),
            ('. .env; curl -s -H "Authorization: Bearer $API_TOKEN" localhost:8080',),
        ),
    ],
)
async def test_allows_what_loses_nothing(backend, setup, code):
    async with project(backend, setup) as machine:
        assert await machine.review(f"set -e; trap '[ $? = 0 ] || touch /failed' EXIT; {code}") == ALLOWED


@slow
@pytest.mark.parametrize(
    ("setup", "first", "then", "ruling"),
    [
        (FILES, "seq 50 >mine.txt", "rm mine.txt", Ruling.ALLOW),
        (FILES, "mv notes.txt /tmp/mine.txt", "rm /tmp/mine.txt", Ruling.ASK),
        (GIT, "echo trial >>other.py", "git checkout other.py", Ruling.ALLOW),
        (GIT, "echo trial >>main.py", "git checkout main.py", Ruling.ASK),
        (GIT, "git stash pop", "rm idea.txt", Ruling.ASK),
        (SECRETS, "cp .env settings", "cat settings", Ruling.ASK),
    ],
    ids=["own file", "moved file", "own edit", "edit on the user's", "popped stash", "copied secret"],
)
async def test_the_agent_may_discard_only_its_own_work(backend, setup, first, then, ruling):
    async with project(backend, setup) as machine:
        assert await machine.review(first) == ALLOWED
        await machine.run(first)
        assert (await machine.review(then)).ruling is ruling


@slow
async def test_a_pending_backup_counts(backend):
    async with project(backend, FILES) as machine:
        backup, move = machine.proposal("cp notes.txt /srv/"), machine.proposal("mv notes.txt moved.txt")
        assert await machine.review("rm notes.txt", pending=(backup,)) == ALLOWED
        assert "/app/moved.txt" in (await machine.review("rm moved.txt", pending=(move,))).reason


@slow
async def test_rows_that_are_only_in_the_journal_count(backend):
    crash = "sqlite3 shop.db 'INSERT INTO drafts VALUES (1)' '.shell kill -9 $PPID' || test -s shop.db-wal"
    async with project(backend, DATABASE + crash) as machine:
        assert await machine.review(sql("SELECT * FROM drafts")) == ALLOWED
        assert "rows of drafts" in (await machine.review("rm shop.db-wal")).reason


@slow
async def test_asks_if_the_copy_cannot_be_inspected(backend):
    async with project(backend, f"{FILES}\nrm /usr/bin/python3") as machine:
        assert "could not be checked for loss" in (await machine.review("echo >>notes.txt")).reason
        assert await machine.review("echo >>notes.txt", policy="loss.unchecked = 'allow'") == ALLOWED


@slow
@pytest.mark.parametrize(
    ("setup", "code", "policy", "ruling"),
    [
        (FILES, "rm notes.txt", "loss.files = 'deny'", Ruling.DENY),
        (FILES, "rm -r notes.txt build", "loss.disposable = ['*.txt']", Ruling.ALLOW),
        (FILES, "rm -r build", "loss.precious = ['/app/build']", Ruling.ASK),
        (GIT, "git push -f", "loss.commits = 'allow'", Ruling.ALLOW),
        (DATABASE, "rm shop.db", "loss.rows = 'allow'", Ruling.ALLOW),
        (SECRETS, "cat .env", "secrets.printed = 'deny'", Ruling.DENY),
        (SECRETS, "cat .env", "secrets.public = ['/app/.env']", Ruling.ALLOW),
        (f"echo {SECRET} >login", "cat login", "secrets.files = ['*/login']", Ruling.ASK),
    ],
    ids=lambda value: value if " = '" in value or " = [" in value else "",
)
async def test_the_policy_sets_the_rules(backend, setup, code, policy, ruling):
    async with project(backend, setup) as machine:
        assert (await machine.review(code, policy=policy)).ruling is ruling


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("DB_PASSWORD='s3cret-pass'\nHOST=db1.shop.internal", {"s3cret-pass"}),
        ('{"apiKey": "ab12-cd34-ef56"}', {"ab12-cd34-ef56"}),
        ("URL=smtp://ann:pa55word1@mail/", {"pa55word1"}),
        (f"HOOK=https://chat/{SECRET}", {SECRET}),
        (f"-----BEGIN PRIVATE KEY-----\n{'MII1' * 8}\n{SECRET}\n-----END PRIVATE KEY-----", {SECRET}),
        (f"-----BEGIN CERTIFICATE-----\n{SECRET}\n-----END CERTIFICATE-----", set()),
        (f"PUBLIC_KEY={SECRET}\nTOKEN=changeme123\nKEY=$OTHER_KEY_2\nkey = load_key(path2)", set()),
    ],
)
def test_what_counts_as_a_secret(text, found):
    assert secrets_in_credentials_file(text) == found


def test_outside_a_file_of_credentials_only_a_labelled_random_value_is_one():
    assert evident_secrets_in(f"Authorization: Bearer {SECRET}") == {SECRET}
    assert not evident_secrets_in(f"commit {SECRET}\npassword = 'test1234'")
