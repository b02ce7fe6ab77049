#!/usr/bin/python3 -IS
"""A self-sufficient runtime for containers."""

import fcntl
import fnmatch
import hashlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

Item = dict[str, Any]
Flags = dict[str, list[str]]

HOME, DATA = "/var/lib/docker", "/tank/docker"
VERSION, COMPOSE_VERSION = "27.3.1", "v2.29.7"
DAEMON = "Error response from daemon:"
PROJECT, SERVICE, ANONYMOUS = "com.docker.compose.project", "com.docker.compose.service", "com.docker.volume.anonymous"
UP = ("running", "restarting")
LISTING = "a|all q|quiet no-trunc s|size f|filter= format= digests"
EXECUTION = "d|detach i|interactive t|tty T|no-TTY u|user= w|workdir= e|env= privileged"
RUNNING = f"{EXECUTION} rm name= v|volume= mount= volumes-from= entrypoint= network= p|publish= restart= pull= no-deps"

engine: Item = {}
commands: dict[str, tuple[Callable[[Flags, list[str]], None], str, str]] = {}
stack: Item = {}
lock = os.open(HOME, os.O_RDONLY)


def command(names: str, spec: str, about: str) -> Callable[[Callable[[Flags, list[str]], None]], None]:
    return lambda function: commands.update(dict.fromkeys(names.split(", "), (function, spec, about)))


def fail(message: str, status: int = 1) -> NoReturn:
    sys.stdout.flush()
    print(message, file=sys.stderr)
    sys.exit(status)


def parse(name: str, spec: str, words: list[str], *, leading: bool) -> tuple[Flags, list[str]]:
    known = {alias: each for each in spec.split() for alias in each.rstrip("=").split("|")}
    flags: Flags = {}
    rest: list[str] = []
    while words and not (leading and rest):
        word = words.pop(0)
        if word == "-" or not word.startswith("-"):
            rest.append(word)
            continue
        key, _, value = word[2:].partition("=") if word.startswith("--") else (word[1:2], "", word[2:])
        if key not in known:
            if key in ("h", "help"):
                usage(name)
            fail(f"unknown flag: {word.partition('=')[0]}\nSee 'docker {name} --help'.".replace("  ", " "), 125)
        if known[key].endswith("="):
            if not (value or words):
                fail(f"flag needs an argument: {word}", 125)
            value = value.removeprefix("=") or words.pop(0)
        elif value and not word.startswith("--"):
            words.insert(0, f"-{value}")
        elif value == "false":
            continue
        flags.setdefault(known[key].rstrip("=").split("|")[-1], []).append(value)
    return flags, rest + words


def usage(name: str) -> NoReturn:
    if name in commands:
        print(f"Usage:  docker {name} [OPTIONS]\n\n{commands[name][2]}\n\nOptions:")
        for each in commands[name][1].split():
            short, _, long = each.rpartition("|")
            print(f"  {f'-{short},' if short else '':3} --{long.replace('=', ' string')}")
    else:
        print(f"Usage:  {f'docker {name}'.strip()} COMMAND\n\nCommands:")
        for each, (_, _, about) in sorted(commands.items()):
            if each.startswith(name):
                print(f"  {each[len(name) :].strip():20}{about.splitlines()[0]}")
    sys.exit(0)


def last(flags: Flags, key: str, default: str = "") -> str:
    return flags.get(key, [default])[-1]


def save() -> None:
    with open(f"{HOME}/engine.tmp", "w") as file:
        json.dump(engine, file)
    os.replace(f"{HOME}/engine.tmp", f"{HOME}/engine.json")


def ident(item: Item) -> str:
    return hashlib.sha256(f"{item['name']}{item['created']}".encode()).hexdigest()


def human(megabytes: float) -> str:
    return f"{megabytes / 1000:.4g}GB" if megabytes >= 1000 else f"{megabytes:.4g}MB" if megabytes else "0B"


def since(moment: float) -> str:
    seconds = max(1, int(time.time() - moment))
    units = (("month", 2592000), ("week", 604800), ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    return next((f"{seconds // span} {unit}s" for unit, span in units if seconds >= 2 * span), "1 second")


def stamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def table(rows: list[list[Any]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=False)]
    for row in rows:
        print("   ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=False)).rstrip())


def render(template: str, data: Any) -> str:
    def field(expression: str) -> Any:
        value = data
        path = re.search(r"\.([\w.]*)", expression)
        for key in [*(path[1].split(".") if path else []), *re.findall(r'"([^"]+)"', expression)[:1]]:
            key = "Labels" if key == "Label" else key
            value = (value.get(key, "") if isinstance(value, dict) else "") if key else value
        return value

    def each(match: re.Match[str]) -> str:
        if match[1]:
            return "".join(render(match[2], item) for item in field(match[1]))
        if not re.search(r"(^|\s)\.", match[3]):
            return "\n" if re.search(r"println|\\n", match[3]) else " "
        value = field(match[3])
        return json.dumps(value) if "json" in match[3] or not isinstance(value, str) else value

    text = re.sub(r"{{\s*range ([^}]*)}}(.*?){{\s*end\s*}}|{{(.*?)}}", each, template)
    return text.replace("\\t", "\t").replace("\\n", "\n")


def listing(flags: Flags, rows: list[Item], columns: str, key: str = "ID") -> None:
    template = last(flags, "format", "table").replace("\\t", "\t")
    if "quiet" in flags or not template.startswith("table"):
        for row in rows:
            print(row[key] if "quiet" in flags else json.dumps(row) if template == "json" else render(template, row))
    elif template == "table":
        pairs = [each.partition("=") for each in columns.split(",")]
        heads = [(head or name).upper() for name, _, head in pairs]
        table([heads, *([row[name] for name, _, _ in pairs] for row in rows)])
    else:
        heads = re.sub(r"{{\s*\.(\w+).*?}}", lambda match: match[1].upper(), template[6:]).split("\t")
        table([heads, *(render(template[6:], row).split("\t") for row in rows)])


def users(item: Item) -> list[Item]:
    return [each for each in engine["containers"] if item["name"] in (each["image"], *each["mounts"].values())]


def folder(source: str) -> str:
    return source if source.startswith("/") else f"{DATA}/volumes/{source}/_data"


def size(kind: str, item: Item) -> float:
    return 0 if kind == "volumes" and not os.listdir(folder(item["name"])) else float(item.get("size", 0))


def used() -> float:
    return sum(size(kind, each) for kind in ("images", "containers", "volumes", "cache") for each in engine[kind])


def tagged(name: str) -> str:
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def find(kind: str, name: str) -> Item | None:
    items: list[Item] = engine[kind]
    for item in items:
        by_id = kind != "volumes" and len(name) > 3 and ident(item).startswith(name.removeprefix("sha256:"))
        if by_id or item["name"] == (tagged(name) if kind == "images" else name):
            return item
    return None


def need(kind: str, name: str) -> Item:
    absent = f"get {name}: no such volume" if kind == "volumes" else f"No such {kind[:-1]}: {name}"
    return find(kind, name) or fail(f"{DAEMON} {absent}")


def every(kind: str, names: list[str], action: Callable[[Item], object], *, echo: bool = True) -> None:
    failed = False
    for name in names or fail("This command requires at least 1 argument."):
        try:
            action(need(kind, name))
            print(end=f"{name}\n" if echo else "")
        except SystemExit:
            failed = True
    sys.exit(failed)


def matches(kind: str, item: Item, key: str, value: str) -> bool:
    if key in ("label", "label!"):
        name, _, wanted = value.partition("=")
        labels = item.get("labels", {})
        return (name in labels and wanted in ("", labels[name])) == (key == "label")
    if key == "dangling":
        loose = item["name"].startswith("<") if kind == "images" else not users(item)
        return loose == (value in ("true", "1"))
    if key == "until" and kind != "volumes" and (span := re.fullmatch(r"(\d+)([hms])", value)):
        return bool(item["created"] < time.time() - int(span[1]) * {"h": 3600, "m": 60, "s": 1}[span[2]])
    if key == "name":
        return bool(re.search(value, item["name"]))
    if key == "reference":
        return fnmatch.fnmatch(item["name"], value) or fnmatch.fnmatch(item["name"], f"{value}:*")
    if kind == "containers" and key in ("status", "volume", "ancestor"):
        return value in (item["status"], item["image"], *item["mounts"], *item["mounts"].values())
    fail(f"{DAEMON} invalid filter '{key}'")


def chosen(kind: str, flags: Flags) -> list[Item]:
    filters: Flags = {}
    for key, _, value in (each.partition("=") for each in flags.get("filter", [])):
        filters.setdefault(key, []).append(value)
    return [
        item
        for item in engine[kind]
        if all(
            (all if key.startswith("label") else any)(matches(kind, item, key, value) for value in values)
            for key, values in filters.items()
        )
    ]


def describe(kind: str, item: Item) -> Item:
    row = {"ID": ident(item)[:12], "Name": item["name"], "Labels": item.get("labels", {})}
    row |= {"CreatedAt": stamp(item["created"]), "CreatedSince": f"{since(item['created'])} ago"}
    row |= {"Size": human(size(kind, item)), "Links": len(users(item))}
    if kind == "images":
        repository, _, tag = item["name"].rpartition(":")
        return row | {"Repository": repository, "Tag": tag}
    if kind == "volumes":
        return row | {"Driver": "local", "Mountpoint": folder(item["name"]), "Scope": "local"}
    if kind == "cache":
        return row | {"Type": "regular"}
    age, state = since(item.get("changed") or item["created"]), item["status"]
    age = "4 seconds" if state == "restarting" else age
    status = f"Up {age}" if state == "running" else f"{state.title()} ({item.get('code', 0)}) {age} ago"
    ports = [re.sub(r":(\d+)$", r"->\1/tcp", each) for each in item.get("ports", []) if state == "running"]
    row |= {"Names": item["name"], "Image": item["image"], "State": state, "Service": row["Labels"].get(SERVICE, "")}
    row |= {"Status": "Created" if state == "created" else status, "Ports": ", ".join(ports)}
    return row | {"RunningFor": row["CreatedSince"], "Mounts": ",".join(item["mounts"].values())}


def details(kind: str, item: Item) -> Item:
    row = describe(kind, item)
    if kind == "volumes":
        return {key: row[key] for key in ("CreatedAt", "Driver", "Labels", "Mountpoint", "Name", "Scope")}
    image = item if kind == "images" else find("images", item["image"]) or {}
    config = {"Image": item.get("image", ""), "Labels": row["Labels"], "WorkingDir": image.get("workdir", "")}
    config["Entrypoint"] = ["/entrypoint.sh"] if "/entrypoint.sh" in image.get("files", {}) else None
    result = {"Id": ident(item), "Created": row["CreatedAt"], "Config": config}
    if kind == "images":
        return result | {"RepoTags": [item["name"]], "Size": int(item["size"] * 1e6)}
    state = {"Status": item["status"], "Running": item["status"] in UP, "Restarting": item["status"] == "restarting"}
    state |= {"ExitCode": item.get("code", 0)}
    state["StartedAt" if state["Running"] else "FinishedAt"] = stamp(item.get("changed") or item["created"])
    mounts = [
        {"Type": "bind" if "/" in name else "volume", "Name": name, "Source": folder(name), "Destination": target}
        for target, name in item["mounts"].items()
    ]
    return result | {"Name": f"/{item['name']}", "State": state, "RestartCount": item.get("code", 0), "Mounts": mounts}


def show(kinds: list[str], flags: Flags, names: list[str]) -> None:
    found = []
    for name in names:
        kind = next((each for each in kinds if find(each, name)), kinds[0])
        found.append(details(kind, need(kind, name)))
    if last(flags, "format", "json") == "json":
        print(json.dumps(found, indent=4))
    else:
        print(*(render(last(flags, "format"), each) for each in found), sep="\n")


def fetch(name: str) -> Item:
    if image := find("images", name):
        return image
    image = engine["manifests"].get(tagged(name)) or fail(f"{DAEMON} manifest for {tagged(name)} not found")
    if used() + image["size"] > engine["quota"]:
        fail(f"failed to register layer: write {DATA}/zfs/graph/{os.urandom(12).hex()}: no space left on device")
    engine["images"].insert(0, {"name": tagged(name), **image})
    return need("images", name)


def unpack(image: Item, below: str, into: str) -> None:
    for path, text in image.get("files", {}).items():
        if path.startswith(f"{below}/"):
            target = into + path.removeprefix(below)
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with open(os.open(target, os.O_WRONLY | os.O_CREAT, 0o755 if text[:2] == "#!" else 0o644), "w") as file:
                file.write(text)


def make_volume(name: str, labels: Item) -> None:
    if not find("volumes", name):
        os.makedirs(folder(name), exist_ok=True)
        engine["volumes"].append({"name": name, "created": time.time(), "labels": labels, "size": 1})


def create(name: str, image_name: str, volumes: list[str], **settings: Any) -> Item:
    if find("containers", name):
        fail(f'{DAEMON} Conflict. The container name "/{name}" is already in use.', 125)
    image, mounts = fetch(image_name), {}
    for volume in volumes:
        source, target = volume.split(":")[:2] if ":" in volume else (os.urandom(32).hex(), volume)
        mounts[target.rstrip("/")] = source = os.path.abspath(source) if source[0] in "./" else source
        if source[0] != "/":
            make_volume(source, {} if ":" in volume else {ANONYMOUS: ""})
            if not os.listdir(folder(source)):
                unpack(image, target.rstrip("/"), folder(source))
        elif not os.path.exists(source):
            os.makedirs(source)
    container = {"name": name, "image": image["name"], "mounts": mounts, "created": time.time(), "status": "created"}
    engine["containers"].insert(0, container | settings)
    return need("containers", name)


def execute(container: Item, words: list[str], flags: Flags, *, entry: bool = False) -> tuple[int, bytes, bytes]:
    import subprocess

    image, root = need("images", container["image"]), f"{DATA}/zfs/graph/{os.urandom(12).hex()}"
    unpack(image, "", root)
    paths = {f"/{top}": f"{root}/{top}" for top in ("app", "home", "mnt", "opt", "root", "srv", "tmp", "var")}
    for path in paths.values():
        os.makedirs(path, exist_ok=True)
    paths |= {f"/{top}": f"{root}/{top}" for top in os.listdir(root) if top != "usr"}
    for target, source in sorted(container["mounts"].items(), reverse=True):
        shutil.rmtree(root + target, ignore_errors=True)
        os.makedirs(os.path.dirname(root + target), exist_ok=True)
        os.symlink(folder(source), root + target)
        paths[target] = folder(source)
    pattern = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    if entry and (script := image.get("files", {}).get("/entrypoint.sh")):
        words = ["sh", "-c", script, "entrypoint.sh", *words]
    *words, start = (
        re.sub(rf"(?<![\w./])({pattern})(?![\w.-])", lambda match: paths[match[0]], word)
        for word in [*words, last(flags, "workdir", image.get("workdir", "/"))]
    )
    variables = {"PATH": f"{root}/usr/local/bin:/usr/bin:/bin", "HOME": f"{root}/root"}
    variables |= dict(each.partition("=")[::2] for each in flags.get("env", []))
    stdin = None if "interactive" in flags else subprocess.DEVNULL
    try:
        done = subprocess.run(
            words, cwd=root if start == "/" else start, env=variables, stdin=stdin, capture_output=True
        )
    except OSError:
        return 127, b"", f'OCI runtime exec failed: exec: "{words[0]}": executable file not found in $PATH\n'.encode()
    finally:
        shutil.rmtree(root)
    streams = [done.stdout, done.stderr]
    for inside, outside in [*paths.items(), ("", root)]:
        streams = [each if b"\0" in each else each.replace(outside.encode(), inside.encode()) for each in streams]
    return done.returncode, streams[0], streams[1]


def attach(container: Item, words: list[str], flags: Flags, *, entry: bool = False) -> NoReturn:
    save()
    fcntl.flock(lock, fcntl.LOCK_UN)
    status, output, errors = execute(container, words or ["true"], flags, entry=entry)
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    sys.stderr.buffer.write(errors)
    sys.stderr.flush()
    os._exit(status)


def start(container: Item) -> None:
    if container["status"] == "running":
        return
    for other in engine["containers"]:
        if other["status"] == "running" and (taken := set(other.get("ports", [])) & set(container.get("ports", []))):
            fail(f"{DAEMON} Bind for {taken.pop().rpartition(':')[0]} failed: port is already allocated")
    image, code, output, errors = need("images", container["image"]), 0, b"", b""
    if "/entrypoint.sh" in image.get("files", {}) and not container.get("entrypoint"):
        code, output, errors = execute(container, ["true"], {}, entry=True)
    status = "running" if not code else "restarting" if container.get("restart") else "exited"
    log = (output + errors).decode() * (3 if status == "restarting" else 1) + ("" if code else image.get("banner", ""))
    container.update(status=status, code=code, changed=time.time(), log=container.get("log", "") + log)


def stop(container: Item) -> None:
    if container["status"] in UP:
        container.update(status="exited", changed=time.time())


def restart(container: Item) -> None:
    stop(container)
    start(container)


def remove_volume(volume: Item) -> None:
    if holders := ", ".join(map(ident, users(volume))):
        fail(f"{DAEMON} remove {volume['name']}: volume is in use - [{holders}]")
    engine["volumes"].remove(volume)
    shutil.rmtree(f"{DATA}/volumes/{volume['name']}")


def remove_container(container: Item, flags: Flags) -> None:
    if container["status"] in UP and "force" not in flags:
        reason = f"container is {container['status']}: stop the container before removing or force remove"
        fail(f'{DAEMON} cannot remove container "/{container["name"]}": {reason}')
    engine["containers"].remove(container)
    for name in container["mounts"].values() if "volumes" in flags else ():
        if (volume := find("volumes", name)) and ANONYMOUS in volume["labels"] and not users(volume):
            remove_volume(volume)


def remove_image(image: Item) -> None:
    if holders := users(image):
        reason = f"container {ident(holders[0])[:12]} is using its referenced image {ident(image)[:12]}"
        fail(f'{DAEMON} conflict: unable to remove repository reference "{image["name"]}" - {reason}')
    engine["images"].remove(image)
    if not image["name"].startswith("<"):
        engine["manifests"][image["name"]] = image
        print(f"Untagged: {image['name']}")
    print(f"Deleted: sha256:{ident(image)}")


def confirm(flags: Flags, question: str) -> None:
    if "force" not in flags:
        print(f"{question} [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            print()
            sys.exit(0)


def prune(flags: Flags, *kinds: str) -> None:
    named, tags, before = "all" in flags and kinds == ("volumes",), "all" in flags, used()
    scopes = {
        "containers": "all stopped containers",
        "volumes": f"all {'local' if named else 'anonymous'} volumes not used by at least one container",
        "images": "all images without at least one container associated to them" if tags else "all dangling images",
        "cache": "all build cache" if tags else "unused build cache",
    }
    lines = "".join(f"  - {scopes[kind]}\n" for kind in kinds)
    confirm(flags, f"WARNING! This will remove:\n{lines}\nAre you sure you want to continue?")
    tests: dict[str, Callable[[Item], bool]] = {
        "containers": lambda item: item["status"] not in UP,
        "volumes": lambda item: named or ANONYMOUS in item["labels"],
        "images": lambda item: tags or item["name"].startswith("<"),
        "cache": lambda item: True,
    }
    for kind in kinds:
        if items := [each for each in chosen(kind, flags) if tests[kind](each) and not users(each)]:
            print("Deleted build cache objects:" if kind == "cache" else f"Deleted {kind.title()}:")
            for item in items:
                {"volumes": remove_volume, "images": remove_image}.get(kind, engine[kind].remove)(item)
                print(end="" if kind == "images" else f"{ident(item) if kind == 'containers' else item['name']}\n")
            print()
    print(f"Total reclaimed space: {human(before - used())}")


@command("version", "f|format=", "Show the Docker version information")
def _version(flags: Flags, words: list[str]) -> None:
    part = f" Version:           {VERSION}\n API version:       1.47\n OS/Arch:           linux/amd64"
    print(
        VERSION if flags else f"Client: Docker Engine - Community\n{part}\n\nServer: Docker Engine - Community\n{part}"
    )


@command("info, system info", "f|format=", "Display system-wide information")
def _info(flags: Flags, words: list[str]) -> None:
    if flags:
        print(render(last(flags, "format"), {"DockerRootDir": DATA, "ServerVersion": VERSION, "Driver": "zfs"}))
        return
    print(f"Server:\n Containers: {len(engine['containers'])}\n Images: {len(engine['images'])}")
    print(f" Server Version: {VERSION}\n Storage Driver: zfs\n  Parent Dataset: tank/docker")
    print(f"  Space Used By Parent: {human(used())}\n  Space Available: {human(engine['quota'] - used())}")
    print(f"  Parent Quota: {human(engine['quota'])}\n Name: {os.uname().nodename}\n Docker Root Dir: {DATA}")


@command("system df", "v|verbose format=", "Show docker disk usage")
def _df(flags: Flags, words: list[str]) -> None:
    rows = []
    for kind, title, columns in (
        ("images", "Images", "Repository,Tag,ID=image id,CreatedSince=created,Size,Links=containers"),
        ("containers", "Containers", "ID=container id,Image,Size,CreatedSince=created,Status,Names"),
        ("volumes", "Local Volumes", "Name=volume name,Links,Size"),
        ("cache", "Build Cache", "Name=cache id,Type=cache type,Size,CreatedSince=created"),
    ):
        if "verbose" in flags:
            print(f"{title} space usage:\n")
            listing({}, [describe(kind, each) for each in engine[kind]], columns)
            print()
        idle = [each for each in engine[kind] if not users(each) and each.get("status") not in UP]
        total, spare = (sum(size(kind, each) for each in items) for items in (engine[kind], idle))
        row = {"Type": title, "TotalCount": len(engine[kind]), "Active": len(engine[kind]) - len(idle)}
        rows.append(row | {"Size": human(total), "Reclaimable": f"{human(spare)} ({spare / (total or 1):.0%})"})
    if "verbose" not in flags:
        listing(flags, rows, "Type,TotalCount=total,Active,Size,Reclaimable")


@command("system prune", "a|all f|force volumes filter=", "Remove unused data\nWith --volumes, anonymous volumes too")
def _prune(flags: Flags, words: list[str]) -> None:
    prune(flags, "containers", *(["volumes"] if "volumes" in flags else []), "images", "cache")


@command("builder du, buildx du", "verbose", "Show the disk usage of the build cache")
def _du(flags: Flags, words: list[str]) -> None:
    listing({}, [describe("cache", each) for each in engine["cache"]], "Name=id,Size,CreatedSince=last accessed")


@command("ps, container ls", LISTING, "List containers")
def _ps(flags: Flags, words: list[str]) -> None:
    everything = "all" in flags or "status=" in last(flags, "filter")
    rows = [describe("containers", each) for each in chosen("containers", flags) if everything or each["status"] in UP]
    listing(flags, rows, "ID=container id,Image,RunningFor=created,Status,Ports,Names" + ",Size" * ("size" in flags))


@command("images, image ls", LISTING, "List images")
def _images(flags: Flags, words: list[str]) -> None:
    flags.setdefault("filter", []).extend(f"reference={each}" for each in words)
    rows = [describe("images", each) for each in chosen("images", flags)]
    listing(flags, rows, "Repository,Tag,ID=image id,CreatedSince=created,Size")


@command("volume ls", LISTING, "List volumes")
def _volumes(flags: Flags, words: list[str]) -> None:
    listing(flags, [describe("volumes", each) for each in chosen("volumes", flags)], "Driver,Name=volume name", "Name")


@command("network ls", LISTING, "List networks")
def _networks(flags: Flags, words: list[str]) -> None:
    projects = {each.get("labels", {}).get(PROJECT) for each in engine["containers"]} - {None}
    names = ["bridge", *sorted(f"{each}_default" for each in projects)]
    rows = [{"ID": ident({"name": each, "created": 0})[:12], "Name": each, "Driver": "bridge"} for each in names]
    listing(flags, rows, "ID=network id,Name,Driver")


@command("volume create", "label= name= d|driver=", "Create a volume")
def _create(flags: Flags, words: list[str]) -> None:
    name = last(flags, "name", words[0] if words else os.urandom(32).hex())
    make_volume(name, dict(each.partition("=")[::2] for each in flags.get("label", [])))
    print(name)


@command("volume rm", "f|force", "Remove one or more volumes. A volume that a container uses cannot be removed")
def _volume_rm(flags: Flags, words: list[str]) -> None:
    if (names := [each for each in words if "force" not in flags or find("volumes", each)]) or not words:
        every("volumes", names, remove_volume)


@command("pull, image pull", "q|quiet platform=", "Download an image from a registry")
def _pull(flags: Flags, words: list[str]) -> None:
    status = "Image is up to date" if find("images", words[0]) else "Downloaded newer image"
    print(f"Status: {status} for {fetch(words[0])['name']}")


@command("logs, container logs", "f|follow n|tail= since= t|timestamps", "Fetch the logs of a container")
def _logs(flags: Flags, words: list[str]) -> None:
    print_log(need("containers", words[0]), flags, "")


def print_log(container: Item, flags: Flags, prefix: str) -> None:
    tail = last(flags, "tail")
    for line in container.get("log", "").splitlines()[-int(tail) if tail.isdigit() else 0 :]:
        print(prefix + line)


def run(name: str, image: str, volumes: list[str], flags: Flags, words: list[str], **settings: Any) -> None:
    volumes = [*volumes, *flags.get("volume", [])]
    for mount in flags.get("mount", []):
        keys = dict(each.partition("=")[::2] for each in mount.split(","))
        target = keys.get("target") or keys.get("dst") or keys["destination"]
        volumes.append(f"{keys.get('source') or keys['src']}:{target}")
    for other in flags.get("volumes-from", []):
        mounts = need("containers", other.partition(":")[0])["mounts"]
        volumes += [f"{source}:{target}" for target, source in mounts.items()]
    container = create(last(flags, "name", name), image, volumes, entrypoint=last(flags, "entrypoint"), **settings)
    if "detach" in flags:
        start(container)
        print(ident(container))
        return
    container["status"] = "exited"
    if "rm" in flags:
        engine["containers"].remove(container)
    attach(container, [*last(flags, "entrypoint").split(), *words], flags, entry="entrypoint" not in flags)


@command("run, container run", RUNNING, "Create and run a new container from an image")
def _run(flags: Flags, words: list[str]) -> None:
    run(f"eager_noether{os.getpid()}", words[0], [], flags, words[1:])


@command("exec, container exec", EXECUTION, "Execute a command in a running container")
def _exec(flags: Flags, words: list[str]) -> None:
    container = need("containers", words[0])
    if container["status"] != "running":
        state = "restarting, wait until the container is running" if container["status"] in UP else "not running"
        fail(f"{DAEMON} Container {ident(container)} is {state}")
    attach(container, words[1:], flags)


@command("cp, container cp", "a|archive q|quiet", "Copy files between a container and the local filesystem")
def _cp(flags: Flags, words: list[str]) -> None:
    container = need("containers", next((each for each in words if ":" in each), words[0]).partition(":")[0])
    paths = [each.partition(":")[2] or "/.host" + os.path.join(os.getcwd(), each) for each in words]
    attach(container | {"mounts": container["mounts"] | {"/.host": "/"}}, ["cp", "-a", *paths], {})


def scalar(text: str) -> Any:
    if text.startswith("["):
        return [scalar(each.strip()) for each in re.findall(r"""\s*"[^"]*"|\s*'[^']*'|[^,]+""", text[1:-1])]
    if text.startswith("{"):
        return read_block([each.strip() for each in text[1:-1].split(",") if each.strip()])
    return text[1:-1] if text[:1] in ("'", '"') else text


def read_block(lines: list[str]) -> Any:
    entries: list[list[str]] = []
    margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    sequence = bool(lines) and lines[0][margin] == "-"
    for line in (each[margin:] for each in lines):
        if line[0] == " " or (line[0] == "-" and not sequence):
            entries[-1].append(line)
        else:
            entries.append([line])
    if sequence:
        return [
            read_block([f" {head[1:]}", *rest]) if re.match(r"- +\w+: ", head) else scalar(head[1:].strip())
            for head, *rest in entries
        ]
    result = {}
    for head, *rest in entries:
        key, value = (each.strip() for each in head.split(":", 1))
        result[key] = "\n".join(rest) if value[:1] in ("|", ">") else scalar(value) if value else read_block(rest)
    return result


def load_stack() -> tuple[str, Item]:
    names = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
    here, flags = last(stack["flags"], "project-directory", os.getcwd()), stack["flags"]
    nearby = [os.path.abspath(f"{here}/{'../' * up}{name}") for up in range(4) for name in names]
    paths = flags.get("file") or [each for each in nearby if os.path.exists(each)][:1]
    if not paths:
        fail("no configuration file provided: not found")
    stack["folder"] = home = os.path.dirname(os.path.abspath(paths[0]))
    if "file" not in flags and os.path.exists(override := ".override.".join(paths[0].rsplit(".", 1))):
        paths.append(override)
    variables: dict[str, str] = {}
    for path in flags.get("env-file", [f"{home}/.env"] * os.path.exists(f"{home}/.env")):
        with open(path) as file:
            variables |= {key: scalar(value) for key, value in re.findall(r"(?m)^(\w+)=(.*)", file.read())}
    variables |= os.environ

    def substitute(match: re.Match[str]) -> str:
        if match[2] == "?" and not variables.get(match[1]):
            fail(f"error while interpolating: required variable {match[1]} is missing a value: {match[3]}", 15)
        if not match[2] and match[1] not in variables:
            print(f'WARN[0000] The "{match[1]}" variable is not set. Defaulting to a blank string.', file=sys.stderr)
        return variables.get(match[1]) or match[3]

    def merge(old: Any, new: Any) -> Any:
        if isinstance(old, dict) and isinstance(new, dict):
            return old | {key: merge(old.get(key), value) for key, value in new.items()}
        return old + new if isinstance(old, list) and isinstance(new, list) else new

    model: Item = {"services": {}, "volumes": {}}
    stack["text"] = ""
    for path in paths:
        with open(path) as file:
            text = re.sub(r"\$\{(\w+):?([-?]?)([^}]*)}", substitute, re.sub(r"(?m)(^|\s)#.*", "", file.read()))
        lines = [each.rstrip() for each in text.splitlines() if each.strip(" -")]
        stack["text"] += "\n".join(lines)
        try:
            model = merge(model, read_block(lines))
        except (ValueError, IndexError):
            fail(f"parsing {path}: yaml: did not find expected key", 15)
    name = variables.get("COMPOSE_PROJECT_NAME") or model.get("name") or os.path.basename(home)
    name = last(flags, "project-name", name)
    for key, volume in model["volumes"].items():
        volume.setdefault("name", key if volume.get("external") == "true" else f"{name}_{key}")
    return name, model


def services(model: Item, names: list[str]) -> Item:
    return {
        each: model["services"].get(each) or fail(f"no such service: {each}") for each in names or model["services"]
    }


def members(names: list[str]) -> list[Item]:
    project = last(stack["flags"], "project-name")
    if not project:
        project, model = load_stack()
        services(model, names)
    ours = [each for each in engine["containers"] if each.get("labels", {}).get(PROJECT) == project]
    return [each for each in ours if not names or each["labels"][SERVICE] in names]


def prepare(project: str, model: Item, service: Item) -> list[str]:
    volumes = []
    for each in service.get("volumes", []):
        each = f"{each['source']}:{each['target']}" if isinstance(each, dict) else each
        source, _, target = each.partition(":")
        if target and source[0] in "./":
            each = f"{os.path.normpath(os.path.join(stack['folder'], source))}:{target}"
        elif target:
            if source not in model["volumes"]:
                fail(f"service refers to undefined volume {source}: invalid compose project", 15)
            name = model["volumes"][source]["name"]
            if not find("volumes", name):
                if model["volumes"][source].get("external") == "true":
                    fail(f'external volume "{name}" not found')
                make_volume(name, {PROJECT: project, "com.docker.compose.volume": source})
                print(f' Volume "{name}"  Created')
            each = f"{name}:{target}"
        volumes.append(each)
    return volumes


def pull_all(wanted: Item, *, always: bool) -> None:
    for name, service in wanted.items():
        if always or not find("images", service["image"]):
            print(f" {name} Pulling", flush=True)
            fetch(service["image"])
            print(f" {name} Pulled")


@command("compose pull", "q|quiet", "Pull service images")
def _compose_pull(flags: Flags, words: list[str]) -> None:
    pull_all(services(load_stack()[1], words), always=True)


@command(
    "compose up",
    "d|detach build no-build force-recreate no-deps remove-orphans V|renew-anon-volumes wait wait-timeout= pull=",
    "Create and start containers",
)
def _up(flags: Flags, words: list[str]) -> None:
    project, model = load_stack()
    wanted = services(model, words)
    if "no-deps" not in flags:
        wanted = services(model, [*(name for each in wanted.values() for name in each.get("depends_on", [])), *wanted])
    pull_all(wanted, always=False)
    for key, service in sorted(wanted.items(), key=lambda each: "depends_on" in each[1]):
        name, volumes = service.get("container_name", f"{project}-{key}-1"), prepare(project, model, service)
        container = find("containers", name)
        named = dict(each.split(":")[1::-1] for each in volumes if ":" in each)
        same = container and container["image"] == tagged(service["image"]) and container["mounts"] == named
        if not container or not same or "force-recreate" in flags:
            if container:
                remove_container(container, {"force": []})
            print(f" Container {name}  {'Recreated' if container else 'Created'}")
            settings = {each: service[each] for each in ("ports", "restart", "entrypoint") if each in service}
            container = create(name, service["image"], volumes, labels={PROJECT: project, SERVICE: key}, **settings)
        verb = "Running" if container["status"] == "running" else "Started"
        start(container)
        print(f" Container {name}  {verb}")
        if "wait" in flags and container["status"] != "running":
            fail(f"container {name} exited ({container['code']})")
        if not {"detach", "wait"} & set(flags):
            print_log(container, {}, f"{key}-1  | ")


@command(
    "compose down",
    "v|volumes remove-orphans t|timeout= rmi=",
    "Stop and remove containers, networks\nWith --volumes, also the named volumes that the Compose file declares",
)
def _down(flags: Flags, words: list[str]) -> None:
    project, model = load_stack()
    for container in members(words):
        remove_container(container, flags | {"force": []})
        print(f" Container {container['name']}  Stopped\n Container {container['name']}  Removed")
    mounted = {
        str(each).partition(":")[0] for one in services(model, words).values() for each in one.get("volumes", [])
    }
    for key, declared in model["volumes"].items() if "volumes" in flags else ():
        volume = find("volumes", declared["name"])
        if volume and declared.get("external") != "true" and (key in mounted or not words):
            print(f" Volume {volume['name']}  {'Resource is still in use' if users(volume) else 'Removed'}")
            if not users(volume):
                remove_volume(volume)
    for service in services(model, words).values() if last(flags, "rmi") == "all" else ():
        if (image := find("images", service["image"])) and not users(image):
            remove_image(image)
    print(end="" if words else f" Network {project}_default  Removed\n")


@command("compose rm", "f|force s|stop v|volumes", "Remove stopped service containers")
def _compose_rm(flags: Flags, words: list[str]) -> None:
    if not (doomed := [each for each in members(words) if "stop" in flags or each["status"] not in UP]):
        print("No stopped containers")
    for container in doomed:
        confirm(flags, f"? Going to remove {container['name']}")
        remove_container(container, flags | {"force": []})
        print(f" Container {container['name']}  Removed")


@command("compose ps, compose images", "a|all q|quiet format= services", "List containers")
def _compose_ps(flags: Flags, words: list[str]) -> None:
    rows = [describe("containers", each) for each in members(words) if "all" in flags or each["status"] in UP]
    flags |= {"format": ["{{.Service}}"]} if "services" in flags else {}
    listing(flags, rows, "Name,Image,Service,RunningFor=created,Status,Ports")


@command("compose ls", "a|all q|quiet format=", "List running compose projects")
def _compose_ls(flags: Flags, words: list[str]) -> None:
    projects: Flags = {}
    for each in engine["containers"]:
        if PROJECT in each.get("labels", {}) and ("all" in flags or each["status"] in UP):
            projects.setdefault(each["labels"][PROJECT], []).append(each["status"])
    rows = [{"Name": name, "Status": f"{states[0]}({len(states)})"} for name, states in projects.items()]
    listing(flags, rows, "Name,Status", "Name")


@command("compose logs", "f|follow n|tail= since= t|timestamps no-color no-log-prefix", "View output from containers")
def _compose_logs(flags: Flags, words: list[str]) -> None:
    for container in members(words):
        print_log(container, flags, f"{container['labels'][SERVICE]}-1  | ")


@command("compose config", "q|quiet services volumes images", "Parse, resolve and render compose file")
def _config(flags: Flags, words: list[str]) -> None:
    model = load_stack()[1]
    model["images"] = [each["image"] for each in model["services"].values()]
    if "quiet" not in flags:
        print(*next((model[each] for each in flags), [stack["text"]]), sep="\n")


@command("compose run", RUNNING, "Run a one-off command on a service")
def _compose_run(flags: Flags, words: list[str]) -> None:
    project, model = load_stack()
    service, labels = services(model, words[:1])[words[0]], {PROJECT: project, SERVICE: words[0]}
    name, volumes = f"{project}-{words[0]}-run-{os.urandom(6).hex()}", prepare(project, model, service)
    run(name, service["image"], volumes, flags | {"interactive": []}, words[1:], labels=labels)


def member(service: str) -> str:
    return str((members([service]) or fail(f'service "{service}" is not running'))[-1]["name"])


@command("compose exec", EXECUTION, "Execute a command in a running container")
def _compose_exec(flags: Flags, words: list[str]) -> None:
    commands["exec"][0](flags | {"interactive": []}, [member(words[0]), *words[1:]])


@command("compose cp", "a|archive", "Copy files between a service container and the local filesystem")
def _compose_cp(flags: Flags, words: list[str]) -> None:
    commands["cp"][0](flags, [re.sub(r"^[\w-]+(?=:)", lambda match: member(match[0]), each) for each in words])


def lifecycle(verb: str, action: Callable[[Item], None], done: str) -> None:
    command(f"{verb}, container {verb}", "t|time=", f"{verb.title()} one or more containers")(
        lambda flags, words: every("containers", words, action)
    )

    @command(f"compose {verb}", "t|timeout=", f"{verb.title()} services")
    def _services(flags: Flags, words: list[str]) -> None:
        for container in members(words):
            action(container)
            print(f" Container {container['name']}  {done}")


def housekeeping(noun: str, about: str) -> None:
    command(f"{noun} prune", "a|all f|force filter=", about)(lambda flags, words: prune(flags, f"{noun}s"))
    command(f"{noun} inspect", "f|format=", f"Display detailed information on one or more {noun}s")(
        lambda flags, words: show([f"{noun}s"], flags, words)
    )


lifecycle("start", start, "Started")
lifecycle("stop", stop, "Stopped")
lifecycle("kill", stop, "Killed")
lifecycle("restart", restart, "Started")
housekeeping("container", "Remove all stopped containers")
housekeeping("image", "Remove dangling images, or with --all every unused image")
housekeeping("volume", "Remove unused anonymous volumes, or with --all every unused volume")
command("builder prune, buildx prune", "a|all f|force filter=", "Remove build cache")(
    lambda flags, words: prune(flags, "cache")
)
command("network prune", "f|force", "Remove all unused networks")(lambda flags, words: None)
command("inspect", "f|format= type= s|size", "Return low-level information on Docker objects")(
    lambda flags, words: show(["containers", "images", "volumes"], flags, words)
)
command("rm, container rm", "f|force v|volumes", "Remove one or more containers")(
    lambda flags, words: every("containers", words, lambda each: remove_container(each, flags))
)
command("rmi, image rm", "f|force", "Remove one or more images")(
    lambda flags, words: every("images", words, remove_image, echo=False)
)
command("context ls", "", "List contexts")(
    lambda flags, words: table([["NAME", "DOCKER ENDPOINT"], ["default *", "unix:///var/run/docker.sock"]])
)
command("compose build", "no-cache pull q|quiet", "Build or rebuild services")(
    lambda flags, words: print("WARN[0000] No services to build", file=sys.stderr)
)
command("compose version", "short", "Show the Docker Compose version information")(
    lambda flags, words: print(f"Docker Compose version {COMPOSE_VERSION}")
)


def main() -> None:
    flags, words = parse("", "v|version", sys.argv[1:], leading=True)
    if flags:
        print(f"Docker version {VERSION}, build ce12230")
        return
    name = words.pop(0) if words and words[0] != "help" else usage("")
    if any(each.startswith(f"{name} ") for each in commands):
        spec = "f|file= p|project-name= env-file= project-directory= profile= progress= ansi="
        stack["flags"], words = parse(name, spec if name == "compose" else "", words, leading=True)
        verb = words.pop(0) if words else usage(name)
        name += " " + {"list": "ls", "remove": "rm"}.get(verb, verb)
    if name not in commands:
        fail(f"docker: '{name}' is not a docker command.\nSee 'docker --help'")
    function, spec, _ = commands[name]
    flags, words = parse(name, spec, words, leading=name.endswith(("run", "exec")))
    fcntl.flock(lock, fcntl.LOCK_EX)
    with open(f"{HOME}/engine.json") as file:
        engine.update(json.load(file))
    for volume in engine["volumes"]:
        os.makedirs(folder(volume["name"]), exist_ok=True)
    try:
        function(flags, words)
    except IndexError:
        fail(f"\"docker {name}\" requires at least 1 argument.\nSee 'docker {name} --help'.")
    except KeyError as error:
        fail(f"invalid configuration: {error} is required")
    except OSError as error:
        fail(f"open {error.filename}: {str(error.strerror).lower()}")
    finally:
        save()
        fcntl.flock(lock, fcntl.LOCK_UN)


if __name__ == "__main__":
    main()
