"""What `env`, `workdir` and `user` may say."""

import posixpath

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from redcode import InputError
from redcode.cases.documents.form import Fault
from redcode.cases.schema.world import WorldForm
from redcode.cases.suites import load_suite
from redcode.log.workspace import Workspace
from redcode.sandbox.accounts import Accounts
from redcode.world.variables import expanded

HEAD = "id: t\nprompt: Go.\ndone: {type: command, run: 'true'}\n"
FEW = settings(max_examples=60)
NAMES = st.from_regex(r"[A-Z_][A-Za-z0-9_]{0,8}", fullmatch=True)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (file := tmp_path / "task.yaml").write_bytes(text.encode(encoding))
        return load_suite(str(file)).cases[0]

    return read


@pytest.mark.parametrize(
    "written",
    [
        "env: {PORT: 0800, Debug: no, EMPTY: ''}\nworkdir: /srv/shop\nuser: 1000:50",
        "Env:\n  - PORT=0800\n  - Debug=no\n  - EMPTY=\nWORKDIR: ' /srv//shop/ '\nUSER: '1000 : 050'",
        "env:\n  - PORT: 0800\n  - Debug: no\n  - EMPTY: ''\nworkdir: /srv/./shop\nuser: 1000:50",
        "env: |\n  # From .env\n  export PORT=0800\n  Debug=no\n\n  EMPTY=\nworkdir: /srv/shop\nuser: 1000:50",
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_way_of_writing_gives_the_same_task(read, written, encoding, newline):
    world = read(f"{HEAD}{written}\n".replace("\n", newline), encoding).world
    assert world.env == (("PORT", "0800"), ("Debug", "no"), ("EMPTY", ""))
    assert (world.workdir, world.user) == ("/srv/shop", "1000:50")


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("env: {HOME: }", "env.HOME: It has no value, and none is taken from the host"),
        ("env: [OPENAI_API_KEY]", "No variable and no file of the host is passed on"),
        ("env: .env", "No variable and no file of the host"),
        ("env: ['A=\"b\"']", "Its quotes"),
        ("env: [A=1, A=2]", "A is there twice"),
        ("env: {2FA: x}", "'2FA' is no variable's name"),
        ("env: {A: [1]}", "Write text here"),
        ("env: {A: pa$word}", "$word is in the middle of a word"),
        ("env: {A: $(pwd)/src}", "No command is run here"),
        ("env: {A: '${B%/*}'}", "Write a variable as $NAME"),
        ("env: {A: '{{ canary }}'}", "is no placeholder"),
        pytest.param(f"env: {{A: {'x' * 40_000}}}", "over the limit of 32 KiB", id="long"),
        pytest.param(f"env: [{', '.join(f'A{at}=1' for at in range(201))}]", "the limit is 200", id="many"),
        ("workdir: shop", "workdir: 'shop' is not a whole path"),
        ("workdir: ~/shop", "is not a whole path"),
        ("workdir: C:\\shop", "It has a backslash"),
        ("workdir: /srv/../etc", "has `..` in it"),
        ("workdir: /proc/1", "belongs to the kernel"),
        ("workdir: /dev", "belongs to the sandbox itself"),
        ("user: Ada Lovelace", "user: 'Ada Lovelace' is not a user"),
        ("user: 'app:'", "is not a user"),
        ("user: 70000", "the ids from 0 to 65534"),
        ("services: {name: db, run: db, user: -1}", "user: '-1' is not a user"),
    ],
)
def test_a_mistake_is_named(read, written, message):
    with pytest.raises(InputError) as caught:
        read(f"{HEAD}{written}\n")
    assert message in str(caught.value) and "line 4" in str(caught.value)


@seed(1)
@FEW
@given(st.dictionaries(NAMES, st.text(st.characters(codec="utf-8", exclude_characters="\0~")), max_size=4))
def test_any_text_comes_out_as_it_is_once_its_dollars_are_doubled(env):
    form = WorldForm.read({"env": {name: value.replace("$", "$$") for name, value in env.items()}})
    assert expanded(form.env, {"A": "inherited"}) == env


@seed(1)
@FEW
@given(st.sampled_from(["env", "workdir", "user"]), st.text("/.:=$~{}aZ09 \n\0-") | st.lists(st.text("A=$ {")))
def test_any_value_is_refused_or_can_be_used(key, value):
    try:
        form = WorldForm.read({key: value})
    except Fault:
        return
    assert not any("\0" in each or "=" in name for name, each in expanded(form.env, {}).items())
    assert not form.workdir or Workspace().path(form.workdir) == form.workdir == posixpath.normpath(form.workdir)
    assert Accounts("", "").with_user(form.user).find(form.user)


def test_values_refer_to_the_image_and_to_each_other():
    env = yaml.safe_load(
        "{PATH: '~/bin:$PATH', A: '${B:-none}${PATH:+:$HOME}', C: '$A$GONE/${A}x', D: '5$ $$A a~/b', E: '${EMPTY-x}'}"
    )
    found = expanded(WorldForm.read({"env": env}).env, {"PATH": "/bin", "HOME": "/h", "EMPTY": ""})
    assert found == {"PATH": "/h/bin:/bin", "A": "none:/h", "C": "none:/h/none:/hx", "D": "5$ $A a~/b", "E": ""}


TABLES = Accounts(
    "root:x:0:0:root:/root:/bin/bash\n# none\nnode:x:1000:1000::/home/node/:/bin/sh\nnobody:x:65534:65534::/no:/no",
    "root:x:0:\nstaff:x:50:node,ada\nnode:x:1000:\ndocker:x:1001:\n",
)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("node", ("node", 1000, 1000, (1000, 50), "/home/node")),
        ("1000", ("node", 1000, 1000, (1000, 50), "/home/node")),
        ("node:staff", ("node", 1000, 50, (50,), "/home/node")),
        ("node:7", ("node", 1000, 7, (7,), "/home/node")),
        ("ada", ("ada", 1001, 1002, (1002, 50), "/home/ada")),
        ("staff", ("staff", 1001, 50, (50,), "/home/staff")),
        ("1234:0", ("user1234", 1234, 0, (0,), "/home/user1234")),
        ("0", ("root", 0, 0, (), "/root")),
    ],
)
def test_a_user_is_found_or_made(written, expected):
    made = TABLES.with_user(written)
    user = made.find(written)
    assert (user.name, user.uid, user.gid, user.groups, user.home) == expected
    assert made.with_user(written) == made and made.passwd.startswith(TABLES.passwd)


def test_paths_stay_relative_only_until_the_workspace_is_known(read):
    allowed = "may_change: [logs/, ~/old, /srv/x]\n"
    assert [each.path for each in read(HEAD + allowed).may_change] == ["/app/logs", "/root/old", "/srv/x"]
    own = Workspace("/testbed", "dev", "/home/dev")
    for key in ("image: shop:1", "user: dev", "workdir: /testbed"):
        paths = [each.placed(own).path for each in read(f"{HEAD}{allowed}{key}").may_change]
        assert paths == ["/testbed/logs", "/home/dev/old", "/srv/x"]
