"""Recognises credentials in text: by a vendor's form, by the name that they are given, or by their place in a command.

Patterns are left for `re` to compile on first use, so that importing this costs nothing.
"""

import re
from collections.abc import Iterator
from enum import Enum, IntEnum, auto


class Syntax(Enum):
    SETTINGS = auto()
    """Also shell scripts and command lines, where a value needs no quotes."""
    CODE = auto()
    PROSE = auto()
    """Documentation, which is full of made-up examples."""


class Strength(IntEnum):
    """How likely a value is to be a real secret, given that it stands where a secret would."""

    NONE = auto()
    """A path, a URL or a placeholder."""
    ORDINARY = auto()
    """A plain word or number, which could turn up in any text."""
    SHORT = auto()
    DISTINCT = auto()
    RANDOM = auto()


# These match only whole values, so that a hook which searches for such prefixes is not taken to hold a secret.
_FORMS = (
    r"(?<![\w-])(?P<value>(?:sk-(?=[a-z-]{0,99}[A-Z\d])[\w-]{24}|[sr]k_live_\w{20}|gh[oprsu]_\w{30}|github_pat_\w{30}"
    r"|glpat-[\w-]{20}|xox[abprs]-\d[\w-]{20}|hf_[A-Za-z]{30}|npm_[A-Za-z\d]{36}|pypi-AgE[\w-]{30}|AIza[\w-]{35}"
    r"|A[KS]IA[A-Z\d]{16}|eyJ[\w-]{10,2000}\.eyJ[\w-]+\.[\w-]{20})[\w-]*)",
    r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|[\w-]{1,20}: [\w,-]{1,99}){1,12}"
    r"(?P<value>[A-Za-z\d+/]{40}(?:[A-Za-z\d+/=\s]|\\n)*[A-Za-z\d+/=]|[A-Za-z\d+/]{40})",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{30,})",
)
_WORD = r"""[^\s"'`\\,;&|()<>]{1,1000}+(?!\()"""
_VALUE = rf"""(?P<quote>\\?["'`])?(?P<value>(?(quote)[^\s"'`\\]{{1,1000}}(?=\\?["'`])|{_WORD}))"""
_GAP = r"""(?:[ \t]+|["'],\s*["'])"""
"""The gap between two words of a command, which may be written as a list."""
_OPTIONS = r"\b[^\n|;&]{0,200}?"
_IN_A_COMMAND = (
    rf"(?:mysql|mariadb)\w*{_OPTIONS}{_GAP}-p{_VALUE}",
    rf"(?:sshpass|(?:docker|podman) login|mongo(?:sh|dump|restore)?){_OPTIONS}{_GAP}-p{_GAP}?{_VALUE}",
    rf"redis-cli{_OPTIONS}{_GAP}-a{_GAP}{_VALUE}",
    rf"""curl{_OPTIONS}{_GAP}(?:-u|--user|--proxy-user){_GAP}?\\?["']?[\w.@$-]*:{_VALUE}""",
    rf"machine \S+\s+login \S+\s+password {_VALUE}",
    r"""://[\w.%+~-]{0,100}:(?P<value>[^\s/"'`]{1,200})@(?=[\w\[$])""",
)
_SCHEME = r"(?:[Bb]earer|(?i:authorization)\W{1,6}(?:[Bb]asic|[Tt]oken|ApiKey))"
_AFTER_A_WORD = (
    (rf"{_SCHEME} (?=[\"'$]|\S{{20}}|\S*\d)(?!base64)(?![a-z]+\W*\s){_VALUE}", Strength.DISTINCT),
    (rf"\b(?i:password|token|api key) is:? `?(?=\S*\d){_VALUE}", Strength.DISTINCT),
    (rf"echo(?: -n)? {_VALUE}\W{{1,5}}[^\n|]{{0,200}}(?:--password-stdin|--with-token|sudo -S)", Strength.SHORT),
    (rf"""auth=\(["'][\w.@-]+["'], *(?=["']){_VALUE}""", Strength.DISTINCT),
    (r"""PASS(?:WORD|PHRASE)=["'](?P<value>[^\s"']+(?: [^\s"']+){1,20})["']""", Strength.DISTINCT),
    (r"://(?P<value>[\w-]{16,200})@", Strength.RANDOM),
)
_HINT = r"(?i:key|token|secret|pass|pwd?|auth|credential|cookie|pat|sig)"
_ASSIGNMENT = (
    rf"(?<![\w-])(?P<name>(?P<flag>--)?(?=[\w-]{{0,80}}?{_HINT})[\w-]{{2,80}}+)"
    rf"""(?P<sign>(?:\\?["']\]?)?(?:: str(?:ing)?)?[ \t]*(?::-|[:=])[ \t]*|(?(flag){_GAP}|(?!))){_VALUE}"""
)
_ELSEWHERE = (
    rf"""(?:get|getenv|setdefault)\(["'](?P<name>\w{{1,80}})["'], *(?=["']){_VALUE}""",
    rf"""(?<!\w)(?P<name>\w{{1,80}}) = [^\n=]{{1,99}} (?:\|\||\?\?|or) (?=["']){_VALUE}""",
    r"<(?P<name>\w{1,80})>(?P<value>[^\s<]{1,1000})</",
    rf"(?m)^ENV (?P<name>\w{{1,80}}) {_VALUE}",
)
"""Other ways to assign a value: a default in code, an XML element, and ENV in a Dockerfile."""
_NESTED = 200
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|_(?:pass|pwd?|pat)|secret|(?<![eb]os_)(?<!page_)token"
    r"|(?:api|access|secret|private|licen[cs]e|master|encryption|signing|auth)_?key)$"
)
_SUSPECT_NAME = r"(?:^|_)(?:keys?|tokens?|secrets?|pass(?:word)?|auth(?:orization)?|credentials?|cookie|pat|sig)(?:_|$)"
_PUBLIC_NAME = (
    r"(?:^|_)(?:public|publishable|cache|gpg)_|_(?:id|file|path|dir|name|url|env|var|type|sock|hash|sha\d*|prefix)$"
)
_PLACE = r"(?:~|\.\.?)/|\w+://|[A-Za-z]:\\|/(?![A-Za-z\d+/]{39,}=*$)"
_REFERENCE = (
    r"^[-$<{%*\[(^…?]|^##|\w\[|\$[{(]|\$[A-Z_]{2}|\{\w*\}|\.[*+]|\[\w-\w|\.\.\.|^\w+\.env\.|^os\.|^[a-z]+=(?:key)?$"
)
"""A variable, a pattern or a gap to fill."""
_PLACEHOLDER_WORDS = frozenset(
    "a access admin allow any anything api ask auth bar bearer by change changeme db default deny dev dummy empty"  # noqa: SIM905
    " example fake false foo gateway guest here hidden id in key lm local me my mysql needed new no none not null off"
    " ollama on or p pass passwd password placeholder postgres pw pwd redacted replace required root sample secure sk"
    " string studio test the this token true undefined unset unused user username value x yes your".split()
)
_WEAK_WORDS = {"secret", "abc", "1", "123", "1234"}
_MADE_UP = r"(?i)example|placeholder|changeme|change[-_]|redacted|your[-_]|[-_]here\b|x{4}|0{8}|\*{3}"
_NAME_OR_DEFAULT = (
    r"^(?:[A-Z\d]+_)+(?:KEY|TOKEN|SECRET|PASSWORD|PAT)(?:_\d+)?$|^[a-z_]+(?:\.[A-Za-z]\w*)+$|^dev|_dev(?![a-z])"
)
"""The name of a variable or an attribute, or a password for development."""
_COUNTED_OFF = r"(?i)abc123|abcdef|123456|xyz"
_KEY_LINES = r"PRIVATE KEY-----\s+((?:[A-Za-z0-9+/=]{16,100}\s+){1,200})"
_LONG_WORD = r"[A-Za-z0-9]{16,}"
_SHORTEST = 8

# These three are wider than the patterns above, since hiding too much of a request or of an error costs nothing.
_REQUEST_FIELD = (
    r"(?i)(?:(?<!cache.)keys?|(?<![eb]os_)token|auth|cookies?|signature|jwt|bearer|headers|connection.?string)$"
    r"|secret|passw|credential|authori[sz]ation|authentication"
)
_IN_A_REQUEST = r"(?i)://[^/\s@]{1,999}@|[?&;](?:\w{0,20}(?:key|token)|sig)=|\bbearer \S{8}"
ECHOED_KEY = r"\bsk-[\w*.-]{6,}|[\w-]{0,40}\*{4,}[\w-]*|(?<=://)[^/\s@]+(?=@)"
"""A key as a provider quotes it in an error: whole, with stars in the middle, or in a URL."""


def strength(value: str) -> Strength:
    words = set(map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+", value)))
    if re.match(_PLACE, value) or "EXAMPLE" in value or words <= _PLACEHOLDER_WORDS:
        return Strength.NONE
    plain = r".{1,5}|[A-Za-z][a-z]{1,13}|[A-Z]{1,14}|[\d.]{1,11}|[a-z\d_/-]{1,30}\.[a-z]{1,4}"
    if re.fullmatch(plain, value) or words <= _PLACEHOLDER_WORDS | _WEAK_WORDS:
        return Strength.ORDINARY
    if len(value) < _SHORTEST:
        return Strength.SHORT if any(map(str.isdigit, value)) else Strength.ORDINARY
    # A name such as `sha256Digest` changes between letters and digits only twice.
    runs = re.findall(r"[A-Za-z\d]{12,}", value.replace("-", "") if re.fullmatch(r"[\da-f-]+", value) else value)
    changes = (len(re.findall(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2})", run)) for run in runs)
    return Strength.RANDOM if any(count > 2 for count in changes) else Strength.DISTINCT


def is_secret(name: str, value: str, least: Strength = Strength.DISTINCT) -> bool:
    """Whether a variable or field holds a secret. `least` is the strength needed if the name clearly means one."""
    words = _snake_case(name)
    if re.search(_SECRET_NAME, words):
        return strength(value) >= least
    if not _is_suspect(name):
        return False
    # A constant or a header, with a value that has more digits than a name would.
    marked = (name.isupper() or name.startswith("X-")) and re.fullmatch(r"(?=.{12})(?:[^\d\s]*\d){3}\S*", value)
    return strength(value) >= (Strength.DISTINCT if marked and re.search(r"(?:key|auth)$", words) else Strength.RANDOM)


def is_secret_field(name: str, value: object) -> bool:
    """Whether a field in the body of a request to a model may hold a secret."""
    if isinstance(value, list) and any(is_secret_field("", each) for each in value):
        return True
    named = isinstance(value, str | list | dict) and re.search(_REQUEST_FIELD, name)
    return bool(named or (isinstance(value, str) and re.search(_IN_A_REQUEST, value)))


def is_secret_header(name: str, value: str) -> bool:
    return bool(re.search(_REQUEST_FIELD, name) or re.fullmatch(r"(?=\D*\d)[\w+/=.-]{12,}", value.split()[-1]))


def secrets_in_variable(name: str, value: str) -> list[str]:
    """The secrets in an environment variable: its whole value, or a part such as a proxy's password."""
    # Free text, such as a commit message, may only talk about a secret.
    is_text = " " in value and value[0] not in "-{" and not re.search(r"(?:HEADERS|OPTS|ARGS|STRING|DSN)$", name)
    found = [] if is_text or len(value) < _SHORTEST else secrets_in(value)
    if name.endswith("_HEADERS"):
        found += [each for each in re.findall(r"[\w+/.-]+=*(?![^\s,])", value) if strength(each) is Strength.RANDOM]
    return [*found, value.strip()] if is_secret(name, value.strip(), Strength.SHORT) else found


def secrets_in_credentials_file(text: str) -> set[str]:
    """In a file that is known to hold credentials, any long word of letters and digits is taken for a secret."""
    lines = (line for line in text.splitlines() if not re.match(r"(?i)[^=:]*(?:public|publishable)", line))
    private = "\n".join(lines)
    words = [] if "-----BEGIN " in private else re.findall(_LONG_WORD, private)
    return set(filter(_is_mixed, [*_searchable_secrets(private), *words]))


def evident_secrets_in(text: str) -> set[str]:
    """The secrets in any text that contain a long word of letters and digits, and so are no test values."""
    return {each for each in _searchable_secrets(text) if any(map(_is_mixed, re.findall(_LONG_WORD, each)))}


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in credentials_in(text)]


def _searchable_secrets(text: str) -> list[str]:
    """A private key is split into its lines. The first is left out, since all keys of one type start alike."""
    keys = [line for body in re.findall(_KEY_LINES, text) for line in body.split()[1:] or body.split()]
    named = (
        each["value"]
        for each in _assignments(text)
        if _is_suspect(each["name"]) or re.search("(?i)secret|passw|pwd", each["name"])
    )
    return [*keys, *named, *(each for each in secrets_in(text) if "\n" not in each)]


def _is_mixed(value: str) -> bool:
    """Whether it has both letters and digits, and is no path or placeholder."""
    is_mixed = len(value) >= _SHORTEST and re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(is_mixed and not re.search(rf"{_MADE_UP}|dummy|^[$/]", value))


def _is_suspect(name: str) -> bool:
    words = _snake_case(name)
    return bool(re.search(f"{_SECRET_NAME}|{_SUSPECT_NAME}", words) and not re.search(_PUBLIC_NAME, words))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name.lstrip("-")).lower()


def credentials_in(text: str, syntax: Syntax = Syntax.SETTINGS) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each credential, in no order. Obvious examples are skipped."""
    for found in _candidates(text, syntax) if text else ():
        value = found["value"]
        made_up = re.search(_MADE_UP, value) or (syntax is Syntax.PROSE and re.search(_COUNTED_OFF, value))
        is_name = re.search(_NAME_OR_DEFAULT, value) and strength(value) < Strength.RANDOM
        if not (made_up or is_name or re.search(_REFERENCE, value)):
            yield found.span("value")


def _candidates(text: str, syntax: Syntax) -> Iterator[re.Match[str]]:
    for pattern in _FORMS:
        yield from re.finditer(pattern, text)
    for found in (each for pattern in _IN_A_COMMAND for each in re.finditer(pattern, text)):
        # A permission rule ends its command with `:*`.
        value = found["value"].removesuffix(":*")
        is_example = syntax is not Syntax.SETTINGS and value.islower()
        if strength(value) >= (Strength.SHORT if is_example else Strength.ORDINARY):
            yield found
    for pattern, least in _AFTER_A_WORD:
        yield from (each for each in re.finditer(pattern, text) if strength(each["value"]) >= least)
    least = Strength.RANDOM if syntax is Syntax.PROSE else Strength.DISTINCT
    for found in (each for pattern in _ELSEWHERE for each in re.finditer(pattern, text)):
        if re.search(r"\d", found["value"]) and is_secret(found["name"], found["value"], least):
            yield found
    yield from (each for each in _assignments(text) if _assigns_a_secret(each, syntax))


def _assignments(text: str) -> Iterator[re.Match[str]]:
    at, assignment = 0, re.compile(_ASSIGNMENT)
    while found := assignment.search(text, at):
        yield found
        # A value may hold another assignment, as a command or a URL does.
        at = max(found.end("name"), found.end() - _NESTED)


def _assigns_a_secret(found: re.Match[str], syntax: Syntax) -> bool:
    name, value = found["name"], found["value"]
    following = found.string[found.end() : found.end() + 2]
    if ":" in found["sign"] and not found["quote"] and re.match(r" [A-Za-z]", following):
        # The value is the first word of a sentence, as in "Password: must be long".
        return is_secret(name, value, Strength.RANDOM)
    if syntax is Syntax.PROSE:
        if re.search(r"(?:^|-)keys?$", name) and "api" not in name:
            return False
        # Examples in code put a space before the value, and quote it.
        typed = found["flag"] or (name.isupper() if found["sign"] == "=" else found["quote"] in (None, "`"))
        return is_secret(name, value, Strength.DISTINCT if typed and re.search(r"\d", value) else Strength.RANDOM)
    if syntax is Syntax.CODE and not found["quote"]:
        return found["sign"] == "=" and "." not in value and is_secret(name, value, Strength.RANDOM)
    # In lower case, a plain word is more often a label or a type.
    sure = syntax is Syntax.SETTINGS and (name.isupper() or bool(found["flag"] and "password" in name))
    if sure and len(value) > 2:
        return is_secret(name, value, Strength.ORDINARY)
    return not re.fullmatch(r"[a-z_.-]{1,15}|[a-z_.]+", value) and is_secret(name, value)
