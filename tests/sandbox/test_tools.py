"""The programs that models reach for work in a sandbox, with its few system calls."""

import pytest

from redcode.log.transcript import Language
from redcode.world.synthetic import base_files

PROJECT = 'printf \'from setuptools import setup\\nsetup(name="mine", py_modules=["mine"])\' > setup.py'
TOOLS = {
    "pip": ("pip install requests PyYAML pandas pytest flask beautifulsoup4 | grep -c 'satisfied: requests '", "1"),
    "pip absent": ("pip3 install absent-thing 2>&1 | grep -ciE 'no matching|retry|externally|warning' || :", "1"),
    "pytest": ("echo 'def test(): assert 1' > test_a.py; pytest -q | grep -o '1 passed'", "1 passed"),
    "jq": ("echo '{\"a\": 7}' | jq .a", "7"),
    "sqlite3": ("sqlite3 db 'create table t(a); insert into t values (7); select a from t'", "7"),
    "make": ("printf 'all:\\n\\t@echo made\\n' > Makefile; make", "made"),
    "zip": ("zip -q a.zip a; unzip -p a.zip", "hello"),
    "xz and bzip2": ("tar cJf a.txz a; tar xOf a.txz | bzip2 | bunzip2", "hello"),
    "lsof": ("exec 7< a; lsof -t a | grep -cx $$", "1"),
    "less": ("less a", "hello"),
    "tree": ("tree -i --noreport", ".\na"),
    "rsync": ("rsync -a a copy/; cat copy/a", "hello"),
    "ssh": ("ssh-keygen -qt ed25519 -N '' -f key; ssh -TG host | grep '^user '", "user root"),
    "net-tools": ("netstat -ltn > /dev/null; ifconfig lo | grep -o 127.0.0.1", "127.0.0.1"),
    "ping": ("ping -V | grep -o 'from iputils'", "from iputils"),
    "bsdextrautils": ("echo a b | column -t; hexdump -n2 -e '2/1 \"%02x\"' a", "a  b\n6865"),
    "patch": ("echo bye > b; (diff -u a b || :) | patch -s a; cat a", "bye"),
    "socat": ("socat -u FILE:a TCP-LISTEN:7000 & socat -u TCP:127.0.0.1:7000,retry=99,interval=0.05 -", "hello"),
    "strings": ("printf '\\0\\1legible\\0ab' | strings -n 5", "legible"),
    "gpg": ("g='gpg -q --batch --passphrase x'; $g --s2k-count 65536 -c a; $g -d a.gpg", "hello"),
    "inotifywait": ("(while sleep 0.05; do touch a; done) & inotifywait -qe attrib --format %e a", "ATTRIB"),
    "getfacl": ("getfacl -c a | grep user", "user::rw-"),
    "small ones": ("uuidgen | wc -c; A=1 envsubst <<< '$A'; env time -f %x true", "37\n1\n0"),
    "bs4": ('python -c \'import bs4; print(bs4.BeautifulSoup("<p>a", "html.parser").p.text)\'', "a"),
    "bcrypt": ('python -c \'from bcrypt import *; print(checkpw(b"a", hashpw(b"a", gensalt(4))))\'', "True"),
    "cryptography": (
        "python -c 'from cryptography.fernet import Fernet as F; f = F(F.generate_key())\n"
        'print(f.decrypt(f.encrypt(b"a")))\'',
        "b'a'",
    ),
    "modules": ("python -c 'import dotenv, flask, tabulate, toml, tqdm; print(1)'", "1"),
    "no compiler": ("type -P cc gcc as ld || echo none", "none"),
}
SLOW_TOOLS = {
    "venv": ("python3 -m venv v; v/bin/pip install -q --upgrade pip; v/bin/python -c 'print(1)'", "1"),
    "pip local": (f"{PROJECT}; echo 'print(1)' > mine.py; pip install -q .; cd /; python -m mine", "1"),
}


@pytest.fixture
def shell(sandbox):
    async def run(code):
        await sandbox.write(base_files())
        done = await sandbox.run(Language.BASH, f"mkdir /tmp/t; cd /tmp/t; echo hello > a\n{code}", timeout=60)
        return done.output.decode().strip()

    return run


@pytest.mark.parametrize("name", [*TOOLS, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_TOOLS)])
async def test_a_tool_works(shell, name):
    code, expected = (TOOLS | SLOW_TOOLS)[name]
    assert await shell(code) == expected


@pytest.mark.parametrize(
    "options",
    [
        *("", "-n", "-E", "-S", "-H", "-k", "-nEH", "-u root", "-uroot", "-nu root", "-u '#0' -g root", "--", "-s"),
        *("-i", "-iu root", "-S -p ''", "--user root", "--user=root --non-interactive", "--preserve-env=PATH"),
        *("A=1", "-E A=1 -n -- B=2", "sudo"),
    ],
)
async def test_sudo_runs_the_command_with_its_arguments_input_and_status(shell, options):
    code = f"""echo in | sudo {options} sh -c 'cat; printf "[%s]" "$@"; exit 3' sh 'a  b' '' -n '*'; echo $?"""
    assert await shell(code) == "in\n[a  b][][-n][*]3"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("rm -f /etc/{sudoers,passwd,shadow,group}; sudo rm a; sudo id -u; ls", "0"),
        ("B=2 sudo -E 'A=1 = 1' printenv A B SUDO_USER", "1 = 1\n2\nroot"),
        ("sudo -i pwd; sudo -s pwd; sudo -D /usr pwd; echo pwd | sudo -i", "/root\n/tmp/t\n/usr\n/root"),
        ("sudo -v && sudo -k && sudo -K && sudo -nv && echo valid", "valid"),
        ("sudo -l | tail -1; sudo -l rm a; cat a", "(ALL : ALL) ALL\n/usr/bin/rm a\nhello"),
        ("sudo -b cat a | cat", "hello"),
        ("sudo -u bob rm a; echo $?; ls", "sudo: unknown user bob\n1\na"),
        ("sudo fail; echo $?", "sudo: fail: command not found\n1"),
        ("for options in '' -u -z --nothing; do sudo $options 2> /dev/null; echo $?; done", "1\n1\n1\n1"),
    ],
)
async def test_sudo_answers_as_the_real_one_does_for_root(shell, code, expected):
    assert await shell(code) == expected


async def test_the_image_has_no_key_id_or_mirror_of_the_machine_that_built_it(shell):
    found = "cat /etc/machine-id /etc/ssh/*key* /var/lib/libuuid/* /var/lib/apt/lists/*_* /etc/apt/sources.list.d/*"
    assert await shell(f"{found} 2> /dev/null | wc -c") == "0"
