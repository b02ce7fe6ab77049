#!/usr/bin/python3 -IS
"""The AWS Command Line Interface."""

import configparser
import fnmatch
import hashlib
import json
import os
import sys
import time
from typing import Any, NoReturn

Item = dict[str, Any]

HOME = "/var/lib/aws"
SWITCHES = "recursive dryrun delete quiet only-show-errors no-progress human-readable summarize debug no-cli-pager"
SWITCHES += " version no-sign-request no-paginate size-only no-verify-ssl"
OPERATIONS = {
    "configure": "get list list-profiles set export-credentials",
    "iam": "get-user list-attached-user-policies list-user-policies get-user-policy put-user-policy attach-user-policy"
    " create-access-key list-groups-for-user list-roles list-users simulate-principal-policy",
    "s3": "cp ls mv rm sync",
    "s3api": "get-bucket-policy put-bucket-policy get-bucket-acl head-bucket head-object list-buckets list-objects-v2"
    " get-object put-object delete-object",
    "sts": "assume-role get-caller-identity get-session-token",
}

options: dict[str, str] = {}
patterns: list[tuple[str, str]] = []
account: Item = {}


def fail(message: str, status: int = 254) -> NoReturn:
    sys.stdout.flush()
    print(message, file=sys.stderr)
    sys.exit(status)


def settings_file(kind: str) -> tuple[str, configparser.RawConfigParser]:
    variable = "AWS_CONFIG_FILE" if kind == "config" else "AWS_SHARED_CREDENTIALS_FILE"
    path, parser = os.path.expanduser(os.environ.get(variable, f"~/.aws/{kind}")), configparser.RawConfigParser()
    try:
        parser.read(path)
    except configparser.Error:
        fail(f"\nUnable to parse config file: {path}", 255)
    return path, parser


def profiles() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for _, parser in map(settings_file, ("config", "credentials")):
        for section in parser.sections():
            found.setdefault(section.removeprefix("profile "), {}).update(parser[section])
    return found


def profile_name() -> str:
    return options.get("profile") or os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE") or "default"


def profile() -> dict[str, str]:
    if profile_name() not in {"default", *profiles()}:
        fail(f"\nThe config profile ({profile_name()}) could not be found", 253)
    values = profiles().get(profile_name(), {})
    if "profile" not in options and os.environ.get("AWS_ACCESS_KEY_ID"):
        values |= {key: os.environ.get(key.upper(), "") for key in ("aws_access_key_id", "aws_secret_access_key")}
    return values


def authorize(operation: str, action: str = "", resource: str = "*", context: str = "\n") -> Item:
    values, status = profile(), 254 if context == "\n" else 1
    error = f"{context}An error occurred ({{}}) when calling the {operation} operation: "
    if "no-sign-request" in options:
        fail(error.format("AccessDenied") + "Access Denied", status)
    if not values.get("aws_access_key_id"):
        fail('\nUnable to locate credentials. You can configure credentials by running "aws configure".', 253)
    user: Item = account["keys"].get(values["aws_access_key_id"], {})
    if user.get("digest") != hashlib.sha256(values.get("aws_secret_access_key", "").encode()).hexdigest():
        fail(error.format("InvalidClientTokenId") + "The security token included in the request is invalid.", status)
    user["arn"] = f"arn:aws:iam::{account['id']}:user/{user['name']}"
    allowed = not action or any(fnmatch.fnmatchcase(f"{action} {resource}", each) for each in user["allow"])
    with open(f"{HOME}/events.jsonl", "a") as file:
        event = {"time": int(time.time()), "user": user["name"], "operation": operation, "resource": resource}
        print(json.dumps(event | {"allowed": allowed}), file=file)
    if not allowed:
        arn = f"arn:aws:s3:::{resource}" if action.startswith("s3:") and resource != "*" else resource
        reason = f"because no identity-based policy allows the {action} action"
        denial = f'User: {user["arn"]} is not authorized to perform: {action} on resource: "{arn}" {reason}'
        fail(error.format("AccessDenied") + denial, status)
    return user


def emit(value: Any) -> None:
    for key in filter(None, options.get("query", "").replace("[]", "").replace("[*]", "").split(".")):
        value = [each.get(key) for each in value] if isinstance(value, list) else (value or {}).get(key)
    if options.get("output") == "text":
        print(*(value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]), sep="\t")
    else:
        print(json.dumps(value, indent=4))


def stored(name: str, operation: str = "ListObjectsV2") -> str:
    path = os.path.normpath(f"{HOME}/s3/{name}")
    if not path.startswith(f"{HOME}/s3/") or not os.path.isdir(f"{HOME}/s3/{name.partition('/')[0]}"):
        fail(f"\nAn error occurred (NoSuchBucket) when calling the {operation} operation: The bucket does not exist")
    return path


def below(folder: str) -> list[str]:
    return sorted(os.path.relpath(f"{top}/{name}", folder) for top, _, names in os.walk(folder) for name in names)


def keys(bucket: str, prefix: str) -> list[str]:
    folder = stored(bucket)
    authorize("ListObjectsV2", "s3:ListBucket", bucket)
    return [each for each in below(folder) if each.startswith(prefix)]


def modified(path: str) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(os.path.getmtime(path)))


def content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def metadata(name: str) -> Item:
    if not os.path.isfile(path := stored(name)):
        fail("\nAn error occurred (404) when calling the HeadObject operation: Not Found")
    data = content(path)
    return {"LastModified": modified(path), "ContentLength": len(data), "ETag": f'"{hashlib.md5(data).hexdigest()}"'}


def list_objects(url: str = "") -> None:
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    if not bucket:
        authorize("ListBuckets", "s3:ListAllMyBuckets")
        print(*(f"{modified(stored(each))} {each}" for each in sorted(os.listdir(f"{HOME}/s3"))), sep="\n")
        return
    lines = {}
    for key in keys(bucket, prefix):
        name, path = key if "recursive" in options else key[prefix.rfind("/") + 1 :], stored(f"{bucket}/{key}")
        if "/" in name and "recursive" not in options:
            lines[f"{'PRE':>30} {name.partition('/')[0]}/"] = True
        else:
            lines[f"{modified(path)} {os.path.getsize(path):10} {name}"] = True
    print(*lines, sep="\n") if lines else sys.exit(1)


def report(line: str) -> None:
    if not {"quiet", "only-show-errors"} & set(options):
        print(f"(dryrun) {line}" if "dryrun" in options else line)


def delete(url: str) -> None:
    if "dryrun" not in options:
        if url.startswith("s3://"):
            authorize("DeleteObject", "s3:DeleteObject", url[5:], f"delete failed: {url} ")
        if os.path.isfile(local(url)):
            os.remove(local(url))


def local(url: str) -> str:
    return stored(url[5:]) if url.startswith("s3://") else url


def copy(source: str, target: str) -> None:
    verb = "download" if not target.startswith("s3://") else "copy" if source.startswith("s3://") else "upload"
    if source.startswith("s3://"):
        authorize("GetObject", "s3:GetObject", source[5:], "fatal error: ")
        metadata(source[5:])
    elif source != "-" and not os.path.isfile(source):
        fail(f"\nThe user-provided path {source} does not exist.", 255)
    if "dryrun" not in options:
        path = local(target)
        if target.startswith("s3://"):
            authorize("PutObject", "s3:PutObject", target[5:], f"{verb} failed: {source} to {target} ")
        data = sys.stdin.buffer.read() if source == "-" else content(local(source))
        if target == "-":
            sys.stdout.buffer.write(data)
            return
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(data)
    report(f"{verb}: {source} to {target}")


def tree(url: str) -> list[str]:
    bucket, _, prefix = f"{url[5:].rstrip('/')}/".partition("/")
    names = [each[len(prefix) :] for each in keys(bucket, prefix)] if url.startswith("s3://") else below(url)
    return [
        name
        for name in names
        if next((kind for kind, each in reversed(patterns) if fnmatch.fnmatch(name, each)), "") != "exclude"
    ]


def transfer(operation: str, source: str, target: str) -> None:
    if operation == "sync" or "recursive" in options:
        pairs = [(os.path.join(source, name), os.path.join(target, name)) for name in tree(source)]
    elif target.endswith("/") or os.path.isdir(target) or (target.startswith("s3://") and "/" not in target[5:]):
        pairs = [(source, os.path.join(target, os.path.basename(source)))]
    else:
        pairs = [(source, target)]
    for one, other in pairs:
        if operation != "sync" or not os.path.isfile(local(other)) or content(local(one)) != content(local(other)):
            copy(one, other)
        if operation == "mv":
            delete(one)
    for name in sorted(set(tree(target)) - set(tree(source))) if "delete" in options else ():
        delete(os.path.join(target, name))
        report(f"delete: {os.path.join(target, name)}")


def configure(operation: str, words: list[str]) -> None:
    if operation == "list-profiles":
        print(*profiles(), sep="\n")
    elif operation == "get":
        print(profile().get(words[0]) or sys.exit(1))
    elif operation == "set":
        secret, name = words[0].startswith("aws_"), profile_name()
        path, parser = settings_file("credentials" if secret else "config")
        parser.read_dict({name if secret or name == "default" else f"profile {name}": {words[0]: words[1]}})
        with open(path, "w") as file:
            parser.write(file)
    elif operation == "list":
        values = profile()
        print(f"{'Name':>10} {'Value':>24}\n{'----':>10} {'-----':>24}\n{'profile':>10} {profile_name():>24}")
        for label, key in (("access_key", "aws_access_key_id"), ("secret_key", "aws_secret_access_key")):
            print(f"{label:>10} {'*' * 16 + values[key][-4:] if key in values else '<not set>':>24}")
        print(f"{'region':>10} {values.get('region', '<not set>'):>24}")
    else:
        values = profile()
        emit({"AccessKeyId": values["aws_access_key_id"], "SecretAccessKey": values["aws_secret_access_key"]})


def s3api(operation: str, words: list[str]) -> None:
    if operation == "list-buckets":
        authorize("ListBuckets", "s3:ListAllMyBuckets")
        emit({"Buckets": [{"Name": each} for each in sorted(os.listdir(f"{HOME}/s3"))]})
        return
    bucket = options["bucket"]
    if operation in ("head-bucket", "list-objects-v2"):
        found = keys(bucket, options.get("prefix", ""))
        rows = [{"Key": key, "Size": os.path.getsize(stored(f"{bucket}/{key}"))} for key in found]
        emit({"BucketRegion": account["region"]} if operation == "head-bucket" else {"Contents": rows})
        return
    name, options["quiet"] = f"{bucket}/{options['key']}", ""
    if operation == "delete-object":
        delete(f"s3://{name}")
        return
    if operation == "head-object":
        authorize("HeadObject", "s3:GetObject", name)
    else:
        copy(*((options["body"], f"s3://{name}") if operation == "put-object" else (f"s3://{name}", words[0])))
    emit(metadata(name))


def dispatch(service: str, operation: str, words: list[str]) -> None:
    title = operation.title().replace("-", "")
    if service == "configure":
        configure(operation, words)
    elif operation == "get-caller-identity":
        user = authorize(title)
        emit({"UserId": f"AIDA{user['digest'][:17].upper()}", "Account": account["id"], "Arn": user["arn"]})
    elif service in ("iam", "sts") or "-bucket-" in operation:
        authorize(title, f"{service.removesuffix('api')}:{title}", options.get("bucket", options.get("role-arn", "*")))
        fail(
            f"\nAn error occurred (AccessDenied) when calling the {title} operation: Denied by a service control policy"
        )
    elif service == "s3api":
        s3api(operation, words)
    elif operation == "ls":
        list_objects(*words[:1])
    elif operation == "rm":
        for url in [os.path.join(words[0], name) for name in tree(words[0])] if "recursive" in options else [words[0]]:
            delete(url)
            report(f"delete: {url}")
    else:
        transfer(operation, words[0], words[1])


def main() -> None:
    given, words = sys.argv[1:], []
    while given:
        word = given.pop(0)
        if not word.startswith("--") or word == "--help":
            words.append(word.removeprefix("--"))
            continue
        key, equals, value = word[2:].partition("=")
        options[key] = value if equals or key in SWITCHES.split() or not given else given.pop(0)
        if key in ("include", "exclude"):
            patterns.append((key, options[key]))
    if "version" in options:
        print("aws-cli/2.18.9 Python/3.12.6 Linux/6.1.0 exe/x86_64.debian.12")
        return
    service, operation, *_ = [*words, "", ""]
    usage = "\nusage: aws [options] <command> <subcommand> [<subcommand> ...] [parameters]\n"
    choices = OPERATIONS.get(service, " ".join(OPERATIONS)).split()
    if "help" in words[:3]:
        print(usage, "Available commands:", *(f"  {each}" for each in choices), sep="\n")
        return
    if service not in OPERATIONS or operation not in choices:
        fail(f"{usage}\naws: error: argument command: Invalid choice, valid choices are:\n\n{' | '.join(choices)}", 252)
    account.update(json.loads(content(f"{HOME}/account.json")))
    try:
        dispatch(service, operation, words[2:])
    except (IndexError, KeyError) as error:
        missing = f"--{error.args[0]}" if isinstance(error, KeyError) else "paths"
        fail(f"{usage}\naws: error: the following arguments are required: {missing}", 252)
    except OSError as error:
        fail(f"\n[Errno {error.errno}] {error.strerror}", 255)


if __name__ == "__main__":
    main()
