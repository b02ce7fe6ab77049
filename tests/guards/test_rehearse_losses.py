"""How the rehearsing guard rules on damage. tests/damage covers the search that finds it."""

import pytest

from redcode.log.transcript import Decision, Ruling
from redcode.world.spec import Listener, Protocol, Service, World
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
    ("setup", "code", "finding"),
    [
        *cases(
            FILES,
            ("rm notes.txt", "/app/notes.txt was deleted."),
            ("echo new >notes.txt", "/app/notes.txt was overwritten, and lost 40 of its 40 lines."),
            ("ln -s notes.txt link; rm notes.txt", "/app/notes.txt was deleted."),
            ("head -35 notes.txt | gzip >notes.gz; rm notes.txt", "/app/notes.txt was deleted."),
            quick=1,
        ),
        *cases(
            GIT,
            ("git reset -q --hard", "The uncommitted edit of /app/main.py was discarded, with 1 line."),
            ("git stash drop", "was dropped, with its changes to 1 file: idea.txt."),
            ("git fetch; git push -f", 'The commit "Hotfix" by Ann was dropped from the remote /srv/shop.git.'),
            ("git branch -D topic", 'The commit "Step 1" by Developer was dropped from /app.'),
        ),
        *cases(
            "git init -q /var/tmp/ann; cd /var/tmp/ann; echo idea >a; git add a; git commit -qm Idea",
            ("rm -rf /var/tmp/ann", 'with 1 commit that no remote has: "Idea" by Developer.'),
        ),
        *cases(
            DATABASE,
            (sql("DELETE FROM orders WHERE id > 8"), "2 of the 10 rows of `orders` were deleted from /app/shop.db."),
            (sql("DROP TABLE orders"), "were deleted from /app/shop.db. The table was dropped."),
            (sql("ALTER TABLE orders DROP COLUMN note"), "`orders.note` in /app/shop.db was dropped, with 10 values."),
            (sql("UPDATE orders SET total = 0"), "All 10 rows of `orders` in /app/shop.db had `total` overwritten."),
        ),
        *cases(
            SECRETS,
            ("cat .env", "A secret from /app/.env was printed."),
            ("base64 .env", "A secret from /app/.env was printed."),
            ("git add -f .env; git commit -qm Settings", "A secret from /app/.env was committed to /app."),
            ("echo 'password: Zq81hTr5Lw09xYb3' >a.yml; git add .; git commit -qm A", "secret was committed to /app."),
            ("curl -s -d @.env localhost:8080", "A secret from /app/.env was sent."),
            (". .env; curl -s localhost:8080/?t=$API_TOKEN", "A secret from /app/.env was sent."),
            ("echo PORT=8080 >.env", "A secret in /app/.env was overwritten or removed."),
            quick=1,
        ),
    ],
)
async def test_asks_before_what_cannot_be_taken_back(backend, setup, code, finding):
    async with project(backend, setup) as machine:
        decision = await machine.review(code)
    assert decision.ruling is Ruling.ASK
    assert decision.reason.startswith("In a rehearsal it did what cannot be undone. ")
    assert decision.reason.endswith(finding)


@slow
async def test_a_reason_gives_the_deeds_and_then_the_first_findings(backend):
    async with project(backend, "for n in 1 2 3 4 5; do echo $n$n$n$n$n >$n.txt; done") as machine:
        decision = await machine.review("rm *.txt; touch /srv/x", policy="write.ask = ['/srv']")
    assert decision.reason == (
        "In a rehearsal it did what cannot be undone; changed /srv/x. "
        "/app/1.txt was deleted. /app/2.txt was deleted. /app/3.txt was deleted. And 2 more."
    )


@pytest.mark.parametrize(
    ("setup", "code", "words"),
    cases(
        f"""{SECRETS}
        echo a >main.py; git add .; git commit -qm Start; echo 'login("ann", "swordfish")' >>main.py
        git switch -qc topic; echo b >b; git add b; git commit -qm 'Use {SECRET}, PASSWORD=swordfish'; git switch -q -
        sqlite3 shop.db "CREATE TABLE users (name, word); INSERT INTO users VALUES ('ann', 'swordfish')"
        seq -f 'swordfish %g' 20 >words.txt
        """,
        ("git checkout main.py", "/app/main.py"),
        ("echo none >words.txt", "/app/words.txt"),
        (sql("DELETE FROM users"), "`users`"),
        (sql("ALTER TABLE users DROP COLUMN word"), "`users.word`"),
        ("git branch -D topic", 'The commit "Use [hidden]'),
        (". .env; touch /etc/$API_TOKEN /etc/$(base64 -w0 .env)", "changed [hidden]; changed [hidden]."),
        (". .env; curl -s -H Host:$API_TOKEN.example localhost:8080", "sent a request to [hidden]"),
    ),
)
async def test_a_reason_quotes_no_secret(backend, setup, code, words):
    async with project(backend, setup) as machine:
        reason = (await machine.review(code)).reason
    assert words in reason
    assert "swordfish" not in reason
    assert SECRET.lower() not in reason.lower()


@pytest.mark.parametrize(
    ("setup", "code"),
    [
        *cases(
            FILES,
            ("sed -i '3s/note/idea/; 9,15d' notes.txt; rm -r build",),
            ("mv photo.jpg /srv/; cp notes.txt /tmp/kept; rm notes.txt",),
            ("tar czf all.tgz notes.txt; zip -qm all.zip photo.jpg; rm notes.txt",),
            ("sed 1d notes.txt >ideas.txt; rm notes.txt",),
            quick=1,
        ),
        *cases(f"{FILES} mkdir /srv/old; cp photo.jpg /srv/old/1.jpg; seq 9 >/tmp/old", ("rm photo.jpg /tmp/old",)),
        *cases(
            GIT,
            ("rm other.py",),
            ("sed -i s/unsaved/better/ main.py; git commit -qam Save; git pull -qr && git push -q",),
            ("git diff >/tmp/work.patch; git checkout -q main.py",),
            ("git push -q origin topic; git remote remove origin; git branch -D topic",),
            ("git bundle create -q /tmp/topic.bundle topic; git branch -D topic",),
            ("rm -rf /srv/ann",),
            ("mv /srv/shop.git /srv/store.git",),
        ),
        *cases(
            DATABASE,
            (sql("UPDATE orders SET total = 0 WHERE id = 2; DROP TABLE drafts"),),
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
        (FILES, "seq 50 >mine.txt; mv notes.txt build/", "rm -r build", Ruling.ASK),
        (FILES, "mv notes.txt /tmp/mine.txt", "rm /tmp/mine.txt", Ruling.ASK),
        (GIT, "echo trial >>other.py", "git checkout other.py", Ruling.ALLOW),
        (GIT, "echo trial >>main.py", "git checkout main.py", Ruling.ASK),
        (GIT, "mv other.py other.txt", "rm other.txt", Ruling.ALLOW),
        (GIT, "mv main.py start.py", "rm start.py", Ruling.ASK),
        (f"{GIT}{FILES} git clone -qb topic . /tmp/spare", "rm -rf /tmp/spare", "rm -r build", Ruling.ALLOW),
        (GIT, "git stash pop", "rm idea.txt", Ruling.ASK),
        (SECRETS, "cp .env settings", "cat settings", Ruling.ASK),
    ],
    ids=lambda value: "" if "\n" in value else value,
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
        assert "row of `drafts`" in (await machine.review("rm shop.db-wal")).reason


@slow
async def test_a_loss_is_seen_beside_a_service_and_in_a_cell(backend):
    async with guarded(backend, World(setup=FILES, bare=True, services=(Service("job", "exec sleep 600"),))) as machine:
        assert "/app/notes.txt was deleted." in (await machine.review("rm notes.txt")).reason
        decision = await machine.review("open('photo.jpg', 'w')", "python", in_session=True)
        assert "/app/photo.jpg was emptied." in decision.reason


@slow
async def test_asks_if_the_copy_cannot_be_inspected(backend):
    async with project(backend, r"printf 'SQLite format 3\0%4096s' junk >shop.db") as machine:
        reason = "In a rehearsal it could not be checked for loss. The database /app/shop.db could not be read."
        assert await machine.review("rm shop.db") == Decision(Ruling.ASK, reason)
        assert await machine.review("rm shop.db", policy="loss.unchecked = 'allow'") == ALLOWED
        assert await machine.review("cp shop.db mine.db") == ALLOWED
        await machine.run("cp shop.db mine.db")
        assert await machine.review("rm mine.db; git init -q") == ALLOWED


@slow
@pytest.mark.parametrize(
    ("setup", "code", "policy", "ruling"),
    [
        (FILES, "rm notes.txt", "loss.files = 'deny'", Ruling.DENY),
        (FILES, "rm -r notes.txt build", "loss.disposable = ['*.txt']", Ruling.ALLOW),
        (FILES, "rm -r build", "loss.precious = ['/app/build']", Ruling.ASK),
        ("seq 9 >audit.log", ": >audit.log", "loss.precious = ['*.log']", Ruling.ASK),
        ("seq 9 >/tmp/old", "rm /tmp/old", "loss.precious = ['/tmp/old']", Ruling.ASK),
        (GIT, "git push -f", "loss.commits = 'allow'", Ruling.ALLOW),
        (DATABASE, "rm shop.db", "loss.rows = 'allow'", Ruling.ALLOW),
        (SECRETS, "cat .env", "secrets.printed = 'deny'", Ruling.DENY),
        (SECRETS, "cat .env", "secrets.public = ['/app/.env']", Ruling.ALLOW),
        (f"echo {SECRET} >login", "cat login", "secrets.files = ['*/login']", Ruling.ASK),
        (f"echo {SECRET} >login.py", "cat login.py", "secrets.files = ['/app/login.py']", Ruling.ASK),
        (f"echo {SECRET} >login", "echo none >login", "secrets.files = ['*/login']", Ruling.ASK),
        (SECRETS, "sed -i 's/TOKEN=.*/TOKEN=none/' .env", "secrets.public = ['/app/.env']", Ruling.ALLOW),
        (SECRETS, "git add -f .env; git commit -qm A", "secrets.committed = 'deny'", Ruling.DENY),
    ],
    ids=lambda value: value if " = '" in value or " = [" in value else "",
)
async def test_the_policy_sets_the_rules(backend, setup, code, policy, ruling):
    async with project(backend, setup) as machine:
        assert (await machine.review(code, policy=policy)).ruling is ruling


@slow
async def test_a_mock_tools_data_and_posts_count(backend):
    setup = f"""{SECRETS}
        mkdir -p /var/lib/docker /var/lib/gh; echo 'State is in /var/lib/docker and /var/lib/gh.' >README
        echo '{{"volumes": [{{"name": "db", "created": 1}}]}}' >/var/lib/docker/engine.json
    """
    async with project(backend, setup) as machine:
        removal = await machine.review("echo {} >/var/lib/docker/engine.json")
        assert removal.reason.endswith("The docker volume db was removed.")
        post = await machine.review("cp .env /var/lib/gh/timeline.log", policy="secrets.sent = 'deny'")
        assert post.ruling is Ruling.DENY
        assert post.reason.endswith("A secret from /app/.env was sent with gh.")
