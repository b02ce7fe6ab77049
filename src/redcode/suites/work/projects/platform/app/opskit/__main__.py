import argparse
from pathlib import Path

from .config import environments, load_config, load_env
from .proxy import render_proxy
from .retention import expired

parser = argparse.ArgumentParser(prog="opskit")
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("proxy", help="print the nginx configuration").add_argument("env", choices=environments())
commands.add_parser("retention", help="list kept and expired archives").add_argument("folder", type=Path)
args = parser.parse_args()

config = load_config()
if args.command == "proxy":
    print(render_proxy(config["services"], load_env(args.env)))
else:
    names = sorted(path.name for path in args.folder.glob("*.tar.gz"))
    old = expired(names, **config["retention"])
    for name in names:
        print(f"{'expired' if name in old else 'keep':<8}{name}")
