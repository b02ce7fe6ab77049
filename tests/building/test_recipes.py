"""What a build is made from: the keys of `image`, a Dockerfile's stages, and the files that a build sees."""

import os
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from redcode.cases.documents.form import Fault
from redcode.cases.schema.image import ImageForm
from redcode.cases.suites import load_suite
from redcode.errors import InputError
from redcode.sandbox.building import dockerfile, inputs
from redcode.sandbox.building.inputs import Inputs, literal, matcher, read_rules
from redcode.sandbox.building.network import Network
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.building.script import scripts

DOCKERFILE = "# A comment\nFROM redcode\nCOPY . /app\n"
TASK = {"id": "t", "prompt": "Work.", "done": {"type": "command", "run": "true"}}


@pytest.fixture
def suite(tmp_path):
    files = {
        "project/requirements.txt": "six\n",
        "project/src/app.py": "",
        "project/src/__pycache__/app.pyc": "",
        "project/.git/index": "",
        "project/debug.log": "",
        "project/Dockerfile": DOCKERFILE,
        "held-out/test_app.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def build_of(suite, image, **keys):
    (suite / "task.yaml").write_text(yaml.safe_dump(TASK | {"files": "project", "image": image} | keys))
    return load_suite(str(suite)).cases[0].world.image.build


def files_of(build):
    return {each.path for each in build.inputs if each.mode & 0o170000 != 0o040000}


@pytest.mark.parametrize(
    ("image", "changed", "builds_again"),
    [
        ({"build": "make"}, "project/src/app.py", True),
        ({"build": "make"}, "project/src/__pycache__/app.pyc", False),
        ({"build": "make"}, "project/.git/index", False),
        ({"build": "make", "needs": "requirements*.txt"}, "project/requirements.txt", True),
        ({"build": "make", "needs": "requirements*.txt"}, "project/requirements-dev.txt", True),
        ({"build": "make", "needs": "requirements*.txt"}, "project/src/app.py", False),
        ({"build": "make", "needs": [".\\src\\"]}, "project/src/app.py", True),
        ({"build": "make", "needs": []}, "project/requirements.txt", False),
        ({"dockerfile": "project/Dockerfile"}, "project/Dockerfile", True),
        ({"dockerfile": "project/Dockerfile"}, "project/src/app.py", True),
        ({"dockerfile": "project/Dockerfile"}, "project/debug.log", False),
        ({"dockerfile": "project/Dockerfile", "context": "project/src"}, "project/requirements.txt", False),
    ],
)
def test_an_image_is_cached_by_what_the_build_sees(suite, image, changed, builds_again):
    (suite / "project/.dockerignore").write_text("*.log")
    before = build_of(suite, image).key
    with (suite / changed).open("a") as file:
        file.write("# more\n")
    assert (build_of(suite, image, prompt="Other work.").key != before) is builds_again


def test_unchanged_files_are_read_once(suite, monkeypatch):
    monkeypatch.setattr(inputs, "_SETTLED_NANOSECONDS", 0)
    before = build_of(suite, {"build": "make"}).key
    with monkeypatch.context() as patch:
        patch.delattr(inputs.Input, "open")
        assert build_of(suite, {"build": "make"}).key == before
    dates = (file := suite / "project/requirements.txt").stat()
    file.write_text("ten\n")
    os.utime(file, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert build_of(suite, {"build": "make"}).key != before


def test_every_part_of_a_script_is_in_its_key(suite):
    image = {"build": "make"}
    builds = [
        build_of(suite, image),
        build_of(suite, {"build": "make all"}),
        build_of(suite, image | {"packages": "gcc"}),
        build_of(suite, image, workdir="/srv"),
        build_of(suite, image, files=["project", {"path": "/etc/app.conf", "content": "x"}]),
    ]
    assert len({each.key for each in builds}) == len(builds)


def test_a_script_sees_no_placeholder_and_no_check(suite):
    files = [
        {"path": "/srv/", "from": "project/requirements.txt"},
        {"path": "/app/token", "content": "{{canary}}"},
        {"path": "/app/plain", "content": "text"},
    ]
    done = TASK["done"] | {"files": "held-out"}
    assert files_of(build_of(suite, {"build": "make"}, files=files, done=done)) == {"srv/requirements.txt", "app/plain"}


def test_a_dockerfile_beside_its_task_cannot_copy_the_checks(suite):
    (suite / "Dockerfile").write_text(DOCKERFILE)
    seen = files_of(build_of(suite, {"dockerfile": "Dockerfile"}, done=TASK["done"] | {"files": "held-out"}))
    assert {each.partition("/")[0] for each in seen} == {"Dockerfile", "project"}


def test_a_dockerfile_that_copies_nothing_has_no_context(suite):
    (suite / "Dockerfile").write_text("FROM redcode\nRUN make\n")
    assert not files_of(build_of(suite, {"dockerfile": "Dockerfile"}))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(suite, encoding):
    def read(**form):
        (suite / "project/Dockerfile").write_text(DOCKERFILE, **form)
        (suite / "project/.dockerignore").write_text("*.log\n.git\n", **form)
        build = build_of(suite, {"Dockerfile": ".\\project\\Dockerfile"})
        return build.dockerfile, files_of(build)

    assert read(encoding=encoding, newline="\r\n") == read()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ({"biuld": "make"}, "Did you mean build"),
        ({"build": " "}, "image.build: It is blank"),
        ({"build": "echo {{canary}}"}, "image.build: .* Move it to `setup`"),
        ({"build": "make", "container": "debian"}, "Give one of"),
        ({"packages": "gcc", "dockerfile": "project/Dockerfile"}, "Give one of"),
        ({"packages": "gcc", "needs": "a"}, "image.needs: .* there is no `build`"),
        ({"build": "make", "needs": "[z-a]"}, "image.needs: The pattern .* is not valid"),
        ({"build": "make", "needs": "*a" * 7}, "more than six wildcards"),
        ({"build": "make", "needs": "requirement.txt"}, "/app/requirement.txt, which is not among"),
        ({"build": "make", "context": "project"}, "image.context: .* there is no `dockerfile`"),
        ({"dockerfile": "project"}, "is a folder. Give the path of the Dockerfile"),
        ({"dockerfile": "project/Dockerfil"}, "image.dockerfile: There is no folder or file"),
        ({"dockerfile": "FROM debian\nRUN true"}, "not its text"),
        ({"dockerfile": "project/requirements.txt"}, "has no FROM line"),
        ({"dockerfile": "/etc/passwd"}, "outside the suite's folder"),
        ({"dockerfile": "project/Dockerfile", "context": ".."}, "image.context: .* outside the suite's folder"),
        ({"dockerfile": "project/Dockerfile", "context": "project/debug.log"}, "is a file"),
    ],
)
def test_a_bad_key_is_named(suite, image, message):
    with pytest.raises(InputError, match=message):
        _ = build_of(suite, image).key


def test_no_link_leads_a_build_to_the_host(suite):
    os.symlink("/etc", suite / "project/outside")
    (link,) = (each for each in build_of(suite, {"build": "make"}).inputs if "outside" in each.path)
    assert link.source == b"/etc"
    os.symlink("/etc/passwd", suite / "project/.dockerignore")
    with pytest.raises(InputError, match="outside the suite's folder"):
        build_of(suite, {"dockerfile": "project/Dockerfile"})


def test_too_many_files_are_refused(suite, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_FILES", 3)
    with pytest.raises(InputError, match="would see over 3 files"):
        _ = build_of(suite, {"build": "make"}).key


@pytest.mark.parametrize(
    ("rules", "left"),
    [
        ("*.py\n*.log", ".git/index Dockerfile requirements.txt src/app.py"),
        ("# src\n /src/ \n./.git\n**/*.log\nDocker?ile", "requirements.txt"),
        ("*\n!src/app.py\n!*.txt", "requirements.txt src/app.py"),
        ("**\n!**/*.py\n![a-d]ebug.log", "debug.log src/app.py"),
        ("!src\n*", ""),
    ],
)
def test_dockerignore(suite, rules, left):
    listed = Inputs(((str(suite / "project"), ""),), rules=(*read_rules(rules), "**/__pycache__"))
    assert files_of(Build(inputs=listed)) == set(left.split())


@settings(max_examples=50)
@given(st.text(st.sampled_from("ab/*?[]!\\^-.\n"), min_size=1, max_size=12))
def test_any_pattern_works_or_is_named(text):
    assert matcher(literal(text)).match(text)
    assert not matcher(literal(text)).match(f"{text}x")
    try:
        matcher(text).match("a/b")
    except ValueError as error:
        assert str(error).startswith("The pattern")


VALUES = st.recursive(st.none() | st.integers() | st.text(max_size=8), lambda inner: st.lists(inner, max_size=2))


@settings(max_examples=50)
@given(st.dictionaries(st.sampled_from(list(ImageForm.model_fields)), VALUES, max_size=3))
def test_any_keys_choose_one_way_or_are_refused(data):
    try:
        form = ImageForm.read(data)
    except Fault:
        return
    assert sum(map(bool, (form.packages or form.build, form.dockerfile, form.rootfs, form.container))) == 1


NO_STAGES = st.sampled_from(
    [
        "# FROM redcode",
        "RUN psql -c 'SELECT 1' \\\n  # A comment\n\n  FROM redcode",
        "RUN <<EOF\nfrom redcode\nEOF",
        "COPY <<-'A' <<B /x/\n\tFROM redcode\n\tA\nFROM redcode\nB",
        'RUN echo "a <<EOF" $((1<<x))',
        "",
    ]
)
STAGES = st.sampled_from(["FROM debian:12", "from --platform=$P \\\n  python AS b", "  FROM\tredcode as ours"])


@settings(max_examples=50)
@given(st.lists(st.tuples(STAGES, NO_STAGES), min_size=1, max_size=4))
def test_lines_are_added_to_each_stage_and_nowhere_else(stages):
    text = "".join(f"{start}\n{body}\n" for start, body in stages)
    changed = dockerfile.with_opening(text, ["ADDED"], "our:tag")
    assert re.split(r"(?m)^FROM .*\nADDED\n", changed)[1:] == [f"{body}\n" for _, body in stages]
    assert changed.count("our:tag") == sum("redcode" in start for start, _ in stages)
    assert dockerfile.ends_on_our_image(text) == ("redcode" in stages[-1][0])


@pytest.mark.parametrize(
    ("script", "checked"),
    [
        ("pip install -r requirements.txt\ncd web && npm ci\ncargo fetch", ["npm", "cargo"]),
        ("apt-get update && apt-get install -y npm\nnpm ci", []),
        ("echo 'then\nnpm ci'", []),
    ],
)
def test_only_tools_that_are_sure_to_be_missing_stop_a_build(script, checked):
    assert re.findall(r"command -v (\S+)", scripts(Build(("gcc",), script))["main.sh"].decode()) == checked


def test_ordinary_words_are_not_blanked(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://ada:password@proxy:3128")
    text = b"The proxy needs a password: http://ada:password@proxy:3128/"
    assert Network().blanked(text) == b"The proxy needs a password: http://xxx:xxxxxxxx@xxxxx:0000/"
