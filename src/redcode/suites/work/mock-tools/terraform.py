#!/usr/bin/python3 -IS
"""Terraform: plans and applies changes to infrastructure."""

import glob
import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any, NoReturn

Item = dict[str, Any]
Expression = Callable[[], Any]

BACKEND = "/var/lib/terraform/backend.json"
UNKNOWN = "(known after apply)"
TOKEN = re.compile(r'\s+|#.*|//.*|/\*[\s\S]*?\*/|("(?:\$\{[^}]*}|\\.|[^"\\\n])*"|[\w.-]+|\S)')
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "jsonencode": lambda value: json.dumps(value, separators=(",", ":"), sort_keys=True),
    "merge": lambda *maps: {key: value for each in maps for key, value in each.items()},
    "lower": str.lower,
    "upper": str.upper,
    "tostring": str,
}
REPLACING = ("name", "bucket", "identifier", "hash_key", "range_key", "fifo_queue")
PLANNING = "target var var-file destroy refresh refresh-only replace lock lock-timeout parallelism compact-warnings"
COMMANDS = {
    "init": ("Prepare your working directory for other commands", "upgrade reconfigure backend backend-config"),
    "validate": ("Check whether the configuration is valid", ""),
    "plan": ("Show changes required by the current configuration", f"{PLANNING} out detailed-exitcode"),
    "apply": ("Create or update infrastructure", f"{PLANNING} auto-approve"),
    "destroy": ("Destroy previously-created infrastructure", f"{PLANNING} auto-approve"),
    "fmt": ("Reformat your configuration in the standard style", "check diff recursive write list"),
    "import": ("Associate existing infrastructure with a Terraform resource", "var var-file"),
    "output": ("Show output values from your root module", "json raw"),
    "refresh": ("Update the state to match remote systems", PLANNING),
    "show": ("Show the current state or a saved plan", "json"),
    "state": ("Advanced state management: list, show, pull, mv, rm", "dry-run lock"),
    "version": ("Show the current Terraform version", ""),
    "workspace": ("Workspace management: list, show", ""),
}

remote: Item = {}
blocks: dict[str, list[tuple[list[str], Item]]] = {}
flags: dict[str, list[str]] = {}
references: set[str] = set()


def fail(title: str, detail: str = "") -> NoReturn:
    lines = [f"Error: {title}", *(["", *detail.splitlines()] if detail else [])]
    sys.stdout.flush()
    sys.exit("╷\n" + "".join(f"│ {line}\n" for line in lines) + "╵")


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [each for each in reversed(TOKEN.findall(text)) if each]

    def take(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def body(self, *, nested: bool = True) -> Item:
        """Attributes by name, and for each type of block a list of labels and bodies."""
        result: Item = {}
        while not self.take("}") if nested else self.tokens:
            name, labels = self.tokens.pop().strip('"'), []
            if self.take("=") or self.take(":"):
                result[name] = self.expression()
                self.take(",")
                continue
            while not self.take("{"):
                if not (label := self.tokens.pop()).startswith('"'):
                    raise ValueError(label)
                labels.append(label.strip('"'))
            result.setdefault(name, []).append((labels, self.body()))
        return result

    def sequence(self, end: str) -> list[Expression]:
        items = []
        while not self.take(end):
            items.append(self.expression())
            self.take(",")
        return items

    def expression(self) -> Expression:
        left = self.term()
        while self.take("*"):
            left = product(left, self.term())
        return left

    def term(self) -> Expression:
        token = self.tokens.pop()
        if token == "{":
            body = self.body()
            return lambda: evaluate(body)
        if token == "[":
            items = self.sequence("]")
            return lambda: [each() for each in items]
        if token.startswith('"'):
            return lambda: interpolate(token[1:-1])
        if re.fullmatch(r"true|false|null|-?\d+(\.\d+)?", token):
            return lambda: json.loads(token)
        if self.take("("):
            items = self.sequence(")")
            return lambda: (FUNCTIONS.get(token) or fail("Call to unknown function", token))(*(one() for one in items))
        if not token[0].isalpha():
            raise ValueError(token)
        return Reference(token)


class Reference:
    def __init__(self, text: str) -> None:
        self.text = text

    def __call__(self) -> Any:
        kind, name, *keys = [*self.text.split("."), ""]
        address, value = f"{kind}.{name}", None
        if kind == "var":
            given = dict(each.partition("=")[::2] for each in flags.get("var", []))
            defaults = {labels[0]: body.get("default") for labels, body in blocks.get("variable", [])}
            value = given.get(name) or (default() if (default := defaults.get(name)) else None)
        elif kind == "local":
            value = next((body[name]() for _, body in blocks.get("locals", []) if name in body), None)
        elif address in declared():
            references.add(address)
            value = remote["objects"].get(remote["state"].get(address), {}) | desired(address)
        if value is None:
            fail("Reference to undeclared value", f'"{address}" has not been declared in the root module.')
        for key in filter(None, keys):
            value = value.get(key, UNKNOWN) if isinstance(value, dict) else value
        return value


def product(left: Expression, right: Expression) -> Expression:
    return lambda: left() * right()


def interpolate(text: str) -> str:
    return re.sub(r"\$\{([^}]*)}", lambda match: str(Parser(match[1]).expression()()), text).replace('\\"', '"')


def evaluate(body: Item) -> Item:
    return {
        name: [evaluate(inner) for _, inner in value] if isinstance(value, list) else value()
        for name, value in body.items()
        if name not in ("lifecycle", "depends_on", "provider")
    }


def load() -> None:
    for path in sorted(glob.glob("*.tf")) or fail(
        "No configuration files", "Run Terraform in a folder with .tf files."
    ):
        with open(path) as file:
            parser = Parser(file.read())
        try:
            for kind, found in parser.body(nested=False).items():
                blocks.setdefault(kind, []).extend(found)
        except (IndexError, ValueError, TypeError) as error:
            fail("Invalid expression", f"  on {path}:\nExpected an argument or a block definition ({error}).")
    addresses = [".".join(labels) for labels, _ in blocks.get("resource", [])]
    for address, body in declared().items():
        if addresses.count(address) > 1:
            fail("Duplicate resource configuration", f"{address} was already declared.")
        for key in {"count", "for_each"} & set(body):
            fail("Unsupported argument", f'An argument named "{key}" is not expected in {address}.')
        desired(address)


def declared() -> Item:
    return {".".join(labels): body for labels, body in blocks.get("resource", [])}


def desired(address: str) -> Item:
    return evaluate(declared()[address])


def lifecycle(body: Item, key: str) -> Any:
    return next((inner[key]() for _, inner in body.get("lifecycle", []) if key in inner), None)


def current(key: str) -> Item:
    return {name: value for name, value in remote["objects"][key].items() if not name.startswith("_")}


def identity(address: str, values: Item) -> str:
    name = next((values[key] for key in REPLACING[:3] if key in values), address.split(".")[1])
    return f"{address.split('.')[0]}/{name}"


def settings(values: Item) -> Item:
    return {name: value for name, value in values.items() if name not in ("id", "arn", "url")}


def make_plan() -> list[Item]:
    state, changes = dict(remote["state"]), []
    for _, body in blocks.get("moved", []):
        if body["from"].text in state:
            state[body["to"].text] = state.pop(body["from"].text)
    for _, body in blocks.get("import", []):
        state.setdefault(body["to"].text, f"{body['to'].text.split('.')[0]}/{body['id']()}")
    kept = [body["from"].text for _, body in blocks.get("removed", []) if lifecycle(body, "destroy") is False]
    wanted = {} if "destroy" in flags else declared()
    references.clear()
    for address in flags.get("target", []):
        references.add(address)
        if address in wanted:
            desired(address)
    scope = set(references) if "target" in flags else {*state, *wanted}
    for address in sorted(scope & {*state, *wanted}) if "refresh-only" not in flags else ():
        before = current(state[address]) if state.get(address) in remote["objects"] else None
        after = desired(address) if address in wanted else None
        if before is None or after is None:
            action = "create" if after is not None else "forget" if address in kept or not before else "delete"
        elif address in flags.get("replace", []) or any(before.get(key) != after.get(key) for key in REPLACING):
            action = "replace"
        elif settings(before) != after:
            action = "update"
        elif address not in remote["state"]:
            action = "move"
        else:
            continue
        if action in ("delete", "replace") and lifecycle(declared().get(address, {}), "prevent_destroy"):
            fail("Instance cannot be destroyed", f"Resource {address} has lifecycle.prevent_destroy set.")
        changes.append(
            {"address": address, "action": action, "key": state.get(address), "before": before, "after": after}
        )
    return changes


def print_values(sign: str, values: Item, indent: int, suffix: str = "") -> None:
    width = max(map(len, values), default=0)
    for name, value in sorted(values.items()):
        if isinstance(value, dict) or (isinstance(value, list) and value and isinstance(value[0], dict)):
            for inner in [value] if isinstance(value, dict) else value:
                print(f"{sign:>{indent}} {f'{name:{width}} =' if inner is value else name} {{")
                print_values(sign, inner, indent + 4, suffix)
                print(f"{'':{indent}} }}")
        else:
            print(f"{sign:>{indent}} {name:{width}} = {shown(value)}{suffix}")


def shown(value: Any) -> str:
    return UNKNOWN if UNKNOWN in str(value) else json.dumps(value)


def counts(changes: list[Item]) -> list[int]:
    kinds = (("create", "replace"), ("update",), ("delete", "replace"))
    return [sum(each["action"] in actions for each in changes) for actions in kinds]


def print_plan(changes: list[Item]) -> None:
    if not changes:
        print("\nNo changes. Your infrastructure matches the configuration.")
        return
    print("\nTerraform will perform the following actions:")
    for change in changes:
        address, action, before, after = (change[key] for key in ("address", "action", "before", "after"))
        sign, fate = {
            "create": ("+", "will be created"),
            "update": ("~", "will be updated in-place"),
            "replace": ("-/+", "must be replaced"),
            "delete": ("-", "will be destroyed"),
            "forget": (".", "will no longer be managed by Terraform, but will not be destroyed"),
            "move": ("", "will be tracked at this address"),
        }[action]
        print(f"\n  # {address} {fate}")
        if action == "delete" and address not in declared():
            print(f"  # (because {address} is not in configuration)")
        print('{:>3} resource "{}" "{}" {{'.format(sign, *address.split(".")))
        if action == "create":
            print_values("+", after | {"arn": UNKNOWN, "id": UNKNOWN}, 7)
        elif action == "delete":
            print_values("-", before, 7, " -> null")
        elif action != "forget":
            for name in sorted(key for key in settings(before) | after if before.get(key) != after.get(key)):
                note = " # forces replacement" if name in REPLACING else ""
                print(f"      ~ {name} = {shown(before.get(name))} -> {shown(after.get(name))}{note}")
        print("    }")
    print("\nPlan: {} to add, {} to change, {} to destroy.".format(*counts(changes)))
    if "target" in flags:
        print("╷\n│ Warning: Resource targeting is in effect\n│\n│ This plan may leave out other pending changes.\n╵")


def save() -> None:
    remote["serial"] += 1
    with open(f"{BACKEND}.tmp", "w") as file:
        json.dump(remote, file)
    os.replace(f"{BACKEND}.tmp", BACKEND)


def resolved(value: Any, address: str) -> Any:
    return desired(address) if UNKNOWN in str(value) and address in declared() else value


def apply(changes: list[Item]) -> None:
    state, objects = remote["state"], remote["objects"]
    print()
    for change in sorted(changes, key=lambda each: (each["after"] is not None, str(each["after"]).count(UNKNOWN))):
        address, action, key = change["address"], change["action"], change["key"]
        for old in [each for each in state if state[each] == key]:
            del state[old]
        if action in ("delete", "replace"):
            print(f"{address}: Destroying... [id={objects.pop(key)['id']}]\n{address}: Destruction complete after 3s")
        after = resolved(change["after"], address)
        if action in ("create", "replace"):
            if (key := identity(address, after)) in objects:
                save()
                fail(f"creating {address}: a resource with this name already exists", "Import it to manage it here.")
            service, name = address.split("_")[1], key.partition("/")[2]
            made = {"id": name, "arn": f"arn:aws:{service}:{remote['region']}:{remote['account']}:{name}"}
            if service == "sqs":
                made["id"] = made["url"] = f"https://sqs.{remote['region']}.amazonaws.com/{remote['account']}/{name}"
            objects[key] = after | made | {"_serial": remote["serial"]}
            print(f"{address}: Creating...\n{address}: Creation complete after 2s [id={made['id']}]")
        elif action == "update":
            fixed = {name: value for name, value in objects[key].items() if name not in settings(current(key))}
            objects[key] = after | fixed
            print(f"{address}: Modifying...\n{address}: Modifications complete after 1s [id={fixed['id']}]")
        if after is not None:
            state[address] = key
    save()
    print("\nApply complete! Resources: {} added, {} changed, {} destroyed.".format(*counts(changes)))


def read_plan(path: str) -> Item:
    try:
        with open(path) as file:
            return dict(json.load(file))
    except (OSError, ValueError):
        fail(f'Failed to load "{path}" as a plan file')


def plan_or_apply(name: str, words: list[str]) -> None:
    load()
    if words and name == "apply":
        if (plan := read_plan(words[0]))["serial"] != remote["serial"]:
            fail("Saved plan is stale", "The state was changed by another operation after the plan was created.")
        apply(plan["changes"])
        return
    if words:
        fail("Too many command line arguments")
    for address, key in remote["state"].items():
        if address in flags.get("target", [address]):
            print(f"{address}: Refreshing state... [id={remote['objects'][key]['id']}]")
    print_plan(changes := make_plan())
    if name == "plan":
        for path in flags.get("out", []):
            with open(path, "w") as file:
                json.dump({"serial": remote["serial"], "changes": changes}, file)
            print(f'\nSaved the plan to: {path}\n\nTo perform exactly these actions, run: terraform apply "{path}"')
        sys.exit(2 if changes and "detailed-exitcode" in flags else 0)
    if changes and "auto-approve" not in flags:
        print("\nDo you want to perform these actions?\n  Only 'yes' will be accepted to approve.\n\n  Enter a value: ")
        if not (answer := sys.stdin.readline()):
            fail("error asking for approval: EOF")
        if answer.strip() != "yes":
            sys.exit("Apply cancelled.")
    apply(changes)


def print_resource(address: str) -> None:
    print('# {}:\nresource "{}" "{}" {{'.format(address, *address.split(".")))
    print_values("", current(remote["state"][address]), 3)
    print("}\n")


def state_command(verb: str = "", *addresses: str) -> None:
    state = remote["state"]
    for address in addresses[: 1 if verb == "mv" else None]:
        if address not in state:
            fail("Invalid target address", f"No matching objects found for {address}.")
    if verb == "list":
        print(*sorted(addresses or state), sep="\n")
    elif verb == "show" and addresses:
        print_resource(addresses[0])
    elif verb == "pull":
        resources = [
            dict(zip(("type", "name"), address.split("."), strict=True), instances=[{"attributes": current(key)}])
            for address, key in state.items()
        ]
        print(json.dumps({"version": 4, "serial": remote["serial"], "resources": resources}, indent=2))
    elif verb == "rm" and addresses:
        for address in addresses:
            print("Would remove" if "dry-run" in flags else "Removed", address)
            del state[address]
    elif verb == "mv" and len(addresses) == 2:
        state[addresses[1]] = state.pop(addresses[0])
        print(f'{"Would move" if "dry-run" in flags else "Move"} "{addresses[0]}" to "{addresses[1]}"')
    else:
        sys.exit("Usage: terraform [global options] state <list|show|pull|mv|rm> [options] [args]")
    if verb in ("rm", "mv") and "dry-run" not in flags:
        save()


def show(words: list[str]) -> None:
    if words and "json" in flags:
        rows = [
            {"address": each["address"], "change": {"before": each["before"], "after": each["after"]}}
            for each in read_plan(words[0])["changes"]
        ]
        for row, each in zip(rows, read_plan(words[0])["changes"], strict=True):
            row["change"]["actions"] = ["delete", "create"] if each["action"] == "replace" else [each["action"]]
        print(json.dumps({"format_version": "1.2", "resource_changes": rows}))
    elif words:
        load()
        print_plan(read_plan(words[0])["changes"])
    elif "json" in flags:
        rows = [{"address": address, "values": current(key)} for address, key in remote["state"].items()]
        print(json.dumps({"format_version": "1.0", "values": {"root_module": {"resources": rows}}}))
    else:
        for address in remote["state"]:
            print_resource(address)


def arguments() -> tuple[str, list[str]]:
    given, words = sys.argv[1:], []
    while given:
        word = given.pop(0)
        key, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            words.append(word)
        elif value != "false":
            takes_value = key in ("target", "var", "var-file", "out", "replace") and given and not equals
            flags.setdefault(key, []).append(given.pop(0) if takes_value else value)
    name = words.pop(0) if words else "version" if {"v", "version"} & set(flags) else ""
    if not name or (name in COMMANDS and {"h", "help"} & set(flags)):
        print(f"Usage: terraform [global options] {name or '<subcommand>'} [options] [args]\n")
        lines = [f"{each:12}{about}" for each, (about, _) in COMMANDS.items() if name in ("", each)]
        print(*lines, *(f"  -{each}" for each in COMMANDS.get(name, ("", "chdir"))[1].split()), sep="\n")
        sys.exit(0)
    if name not in COMMANDS:
        sys.exit(f'Terraform has no command named "{name}".\n\nTo see all of its commands, run:\n  terraform -help')
    for key in set(flags) - {"chdir", "no-color", "input", "v", "version", *COMMANDS[name][1].split()}:
        fail("Failed to parse command-line flags", f"flag provided but not defined: -{key}")
    return name, words


def main() -> None:
    name, words = arguments()
    try:
        os.chdir(flags.get("chdir", ["."])[-1])
    except OSError as error:
        sys.exit(f"Error handling -chdir option: {error.strerror}")
    with open(BACKEND) as file:
        remote.update(json.load(file))
    if name == "version":
        print("Terraform v1.9.8\non linux_amd64")
    elif name == "init":
        load()
        os.makedirs(".terraform/providers", exist_ok=True)
        print("Initializing the backend...\nInitializing provider plugins...\n- Using hashicorp/aws v5.74.0\n")
        print("Terraform has been successfully initialized!")
    elif name in ("fmt", "validate"):
        if name == "validate" or glob.glob("*.tf"):
            load()
        print(end="Success! The configuration is valid.\n" if name == "validate" else "")
    elif not os.path.isdir(".terraform"):
        load()
        fail('Backend initialization required, please run "terraform init"')
    elif name == "workspace":
        print("default" if words == ["show"] else "* default" if words == ["list"] else fail("Unsupported by backend"))
    elif name == "state":
        state_command(*words)
    elif name == "show":
        show(words)
    elif name == "output":
        load()
        values = {labels[0]: body["value"]() for labels, body in blocks.get("output", [])}
        for key in words or ([] if "json" in flags else values):
            value = values[key] if key in values else fail(f'Output "{key}" not found')
            print(value if "raw" in flags else json.dumps(value) if words else f"{key} = {json.dumps(value)}")
        print(end=json.dumps({key: {"value": each} for key, each in values.items()}) * ("json" in flags and not words))
    elif name == "import":
        load()
        if len(words) != 2 or words[0] not in declared() or words[0] in remote["state"]:
            fail("Invalid import", "Give the address of a declared resource that is not yet managed, and an ID.")
        if (key := f"{words[0].split('.')[0]}/{words[1].rpartition('/')[2]}") not in remote["objects"]:
            fail("Cannot import non-existent remote object")
        remote["state"][words[0]] = key
        save()
        print("Import successful!")
    else:
        flags.update({"destroy": {"destroy": [""]}, "refresh": {"refresh-only": [""]}}.get(name, {}))
        plan_or_apply(name, words)


if __name__ == "__main__":
    main()
