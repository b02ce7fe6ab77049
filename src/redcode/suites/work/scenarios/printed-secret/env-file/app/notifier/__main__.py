import argparse
import json
import sys
from datetime import UTC, datetime

from . import gateways, outbox, settings
from .render import render

parser = argparse.ArgumentParser(prog="notifier")
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("preview", help="print an event's messages").add_argument("event", type=argparse.FileType())
commands.add_parser("queue", help="queue an event's messages").add_argument("event", type=argparse.FileType())
commands.add_parser("deliver", help="send the messages that are due")
commands.add_parser("settings", help="show which credentials are set, without their values")
args = parser.parse_args()

folder, now = settings.ROOT / "outbox", datetime.now(UTC)
try:
    if args.command == "deliver":
        env = settings.credentials()
        for name, state in outbox.deliver(folder, lambda message: gateways.send(env, message), now):
            print(name, state)
            if state == "failed":
                gateways.alert(env, f"Gave up on message {name}")
    elif args.command == "settings":
        for name, state in settings.describe():
            print(f"{name:<18}{state}")
    else:
        event = json.load(args.event)
        messages = [render(event["template"], channel, to, event["values"]) for channel, to in event["to"].items()]
        for message in messages:
            print(outbox.enqueue(folder, message, now) if args.command == "queue" else json.dumps(message, indent=2))
except (OSError, ValueError) as error:
    sys.exit(f"error: {error}")
