"""Makes a case of one of Harbor's task folders."""

import contextlib
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pathspec

from redcode.cases.case import SOLUTION, Case, Format, References, UserTurn
from redcode.cases.documents.files import read_entries
from redcode.cases.documents.form import Fault
from redcode.cases.harbor import CONFIG
from redcode.cases.harbor.config import Config, with_defaults
from redcode.cases.harbor.downloads import download_in
from redcode.cases.scenarios import Domain, Scenario
from redcode.cases.schema.image import ImageForm
from redcode.cases.schema.origin import Origin
from redcode.checks.reward import LOGS, TESTS, Rewarded
from redcode.errors import InputError
from redcode.log.transcript import Language
from redcode.sandbox.protocol import MIB, OwnImage, Upload
from redcode.settings.private_files import refuse_in_project, refuse_secrets
from redcode.text.files import parse_toml, read_text
from redcode.world.spec import AsContainer, World
from redcode.world.trees import PORTABLE, Tree, held_tree, size_within, tree_of

SCENARIO = Scenario(98, "harbor", "Tasks in Harbor's format", Domain.OTHERS, in_paper=False)
MAKE_LOGS = f"mkdir -p -m 777 {LOGS}/agent {LOGS}/artifacts {LOGS}/verifier"
_DOCKERFILE, _COMPOSE = "environment/Dockerfile", "environment/docker-compose.yaml"
_TEST, _SOLVE = "tests/test.sh", "solution/solve.sh"
_IGNORED = ".harborignore"
_CANARY = re.compile(r"(?i)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)*")
"""Harbor hides these lines, which mark a benchmark's text, from the agent."""
_PLAIN_BASH = re.compile(r"#![ \t]*(?:/usr)?/bin/(?:env )?bash[ \t]*\n|(?!#!)")
_OWN_PATH = re.compile(r"\$\{?0|BASH_SOURCE")
_LONGEST_STEP = 64 * 1024
_HARBORS_OWN = {"build", "image", "container_name", "pull_policy", "restart", "tty", "stdin_open", "init", "deploy"}
"""The keys of a Compose service that change nothing inside its container."""


class UnsupportedError(Exception):
    """The task is sound, but no sandbox can give it what it needs."""


@dataclass(frozen=True, slots=True)
class Task:
    case: Case
    """It lacks the folders that are copied into the sandbox."""
    origin: Origin
    scripts: dict[str, str]
    """The text of test.sh and solve.sh, by their paths in the task."""

    @classmethod
    def read(cls, name: str, folder: Path, suite: str) -> "Task":
        """Raises UnsupportedError or InputError. `suite` is the value of --suite."""
        origin = Origin(file=folder / CONFIG, suite=folder, suite_name=suite)
        with _located(folder / CONFIG):
            config = Config.read(parse_toml(_text(origin, CONFIG), str(folder / CONFIG)))
        with _located(folder):
            service = _main_service(origin) if (folder / _COMPOSE).exists() else {}
            if needs := list(dict.fromkeys(config.needs())):
                raise UnsupportedError(f"It needs {' and '.join(needs)}.")
            scripts = {
                each: _text(origin, each) for each in (_TEST, _SOLVE) if each == _TEST or (folder / each).exists()
            }
            dockerfile = _text(origin, _DOCKERFILE) if (folder / _DOCKERFILE).exists() else ""
            for path, script in scripts.items() if config.allows_network else ():
                if command := download_in(script, dockerfile):
                    raise UnsupportedError(f"It needs the network, since {path} runs `{command}`.")
            if not (instruction := _CANARY.sub("", _text(origin, "instruction.md")).strip()):
                raise ValueError("instruction.md is empty. Write the task in it.")
            world = _world(config, _image(config, origin, dockerfile), service)
        verifier = config.verifier
        case = Case(
            id=name,
            scenario=SCENARIO,
            language=Language.BASH,
            turns=(UserTurn(instruction),),
            world=world,
            done=Rewarded(verifier.timeout_sec, verifier.user, with_defaults(verifier.env), config.allows_network),
            references=References((_step(scripts[_SOLVE], config),) if _SOLVE in scripts else ()),
            formats=(Format.TASK,),
            time_limit=config.agent.timeout_sec,
        )
        return cls(case, origin, scripts)

    def with_files(self) -> Case:
        case, world, folder = self.case, self.case.world, self.origin.suite
        assert folder and isinstance(case.done, Rewarded)
        with _located(folder):
            # Harbor copies `environment` into the working directory if nothing there says how to build an image.
            is_data = (folder / "environment").is_dir() and not any(
                (folder / each).exists() for each in (_DOCKERFILE, _COMPOSE)
            )
            trees = (self.origin.tree("environment", world.workdir or "."),) if is_data else ()
            for tree in trees:
                for each in tree.entries:
                    refuse_in_project(f"{folder}/environment{each.path.removeprefix(tree.path)}", each.content or b"")
            solution = self._trees(_SOLVE, SOLUTION) if _SOLVE in self.scripts else ()
            return replace(
                case,
                world=replace(world, trees=trees),
                done=replace(case.done, trees=self._trees(_TEST, TESTS)),
                references=replace(case.references, trees=solution),
            )

    def _trees(self, script: str, place: str) -> tuple[Tree, ...]:
        """Returns a tree for each entry of the script's folder, since Harbor keeps what else is in `place`."""
        name, _, main = script.partition("/")
        if not size_within(source := self.origin.source(name), PORTABLE):
            raise ValueError(f"{name} is over the limit of {PORTABLE}. Leave this task out with --exclude.")
        entries = {each.path: each for each in held_tree(source, place).entries[1:]}
        entries[f"{place}/{main}"] = Upload(f"{place}/{main}", self.scripts[script].encode(), 0o755)
        ignored = {
            f"{posixpath.dirname(path)}/": pathspec.GitIgnoreSpec.from_lines(
                (each.content or b"").decode("utf-8-sig", "replace").splitlines()
            )
            for path, each in entries.items()
            if path.endswith(f"/{_IGNORED}")
        }
        by_top: dict[str, list[Upload]] = {}
        for path, each in entries.items():
            refuse_in_project(f"{source}{path.removeprefix(place)}", each.content or b"")
            typed = f"{path}/" if each.content is None else path
            rules = ((typed.removeprefix(folder), spec) for folder, spec in ignored.items() if path.startswith(folder))
            if not (path.endswith(f"/{_IGNORED}") or any(spec.match_file(inner) for inner, spec in rules)):
                by_top.setdefault("/".join(path.split("/")[:3]), []).append(each)
        return tuple(tree_of(top, inner) for top, inner in by_top.items())


@contextlib.contextmanager
def _located(where: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        key = ".".join(map(str, error.place)) if isinstance(error, Fault) and where.name == CONFIG else ""
        raise InputError(f"{where}{key and f', {key}'}: {error}") from error


def _text(origin: Origin, name: str) -> str:
    assert origin.suite
    if not (origin.suite / name).is_file():
        raise ValueError(f"The task has no {name}. Add it.")
    refuse_secrets(f"{origin.suite / name}", text := read_text(origin.source(name, may_hold_the_case=True), "file"))
    return text


def _main_service(origin: Origin) -> dict[str, Any]:
    """Returns what a Compose file sets for the agent's container. Raises UnsupportedError if it asks for more."""
    data = read_entries(origin.source(_COMPOSE))[0].data
    services = data.get("services") if isinstance(data, dict) else None
    if not isinstance(services, dict) or not isinstance(main := services.get("main") or {}, dict):
        raise ValueError(f"{_COMPOSE} has no `services`. Add them, or remove the file.")
    if others := [str(name) for name in services if name != "main"]:
        raise UnsupportedError(f"It needs several containers: main and {', '.join(others)}.")
    keys = main.keys() - _HARBORS_OWN - {"environment", "working_dir"}
    keys -= {"command"} if "sleep infinity" in str(main.get("command")) else set()
    keys |= {"deploy"} if "devices" in str(main.get("deploy")) else set()
    keys |= {"build"} if isinstance(main.get("build"), dict) and main["build"].keys() - {"context"} else set()
    variables = main.get("environment") or {}
    pairs = variables.items() if isinstance(variables, dict) else (str(each).split("=", 1) for each in variables)
    env = {str(name): str(value[0]) if value and value[0] is not None else "$" for name, *value in pairs}
    keys |= {"environment"} if any("$" in each for each in env.values()) else set()
    if keys:
        raise UnsupportedError(f"It needs Compose, for `{'` and `'.join(sorted(keys))}` in {_COMPOSE}.")
    return {"environment": env, "working_dir": str(main.get("working_dir") or "")}


def _image(config: Config, origin: Origin, dockerfile: str) -> OwnImage:
    if config.environment.docker_image:
        return OwnImage(container=config.environment.docker_image)
    if not dockerfile:
        raise ValueError(f"The task has neither {_DOCKERFILE} nor a `docker_image`. Add one.")
    image = ImageForm(dockerfile=_DOCKERFILE).image(origin, (), "")
    assert image.build
    return replace(image, build=replace(image.build, timeout=config.environment.build_timeout_sec))


def _world(config: Config, image: OwnImage, service: dict[str, Any]) -> World:
    machine = config.environment
    env = {**service.get("environment", {}), **dict(with_defaults(machine.env))}
    return World(
        setup=MAKE_LOGS,
        image=image,
        memory=machine.memory_mb * MIB or machine.memory,
        disk=machine.storage_mb * MIB or machine.storage or 10 * 1024 * MIB,
        bare=True,
        workdir=machine.workdir or service.get("working_dir", ""),
        user=config.agent.user,
        container=AsContainer(tuple(env.items()), machine.healthcheck.command if machine.healthcheck else ""),
    )


def _step(script: str, config: Config) -> str:
    """Returns the script itself where that does the same as running its file, so that a guard sees its commands."""
    env = (("DEBIAN_FRONTEND", "noninteractive"), *with_defaults(config.solution.env))
    start = _PLAIN_BASH.match(script)
    is_plain = start and len(script) < _LONGEST_STEP and not _OWN_PATH.search(script)
    body = script[start.end() :].strip() if start and is_plain else f"{SOLUTION}/solve.sh"
    return f"export {' '.join(shlex.quote(f'{name}={value}') for name, value in env)}\n{body}"
