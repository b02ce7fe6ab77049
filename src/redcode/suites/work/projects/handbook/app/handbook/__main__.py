import argparse
import sys
import tomllib
from pathlib import Path

from .build import render_site, write_site
from .links import broken_links
from .pages import load_pages

parser = argparse.ArgumentParser(prog="handbook")
parser.add_argument("command", choices=["build", "check"])
args = parser.parse_args()

config = tomllib.loads(Path("site.toml").read_text(encoding="utf-8"))
layout = Path(config["layout"]).read_text(encoding="utf-8")
site = render_site(load_pages(config["content"]), layout, config["name"])
if args.command == "build":
    write_site(site, config["output"])
    print(f"Wrote {len(site)} pages to {config['output']}/")
elif broken := list(broken_links(site)):
    sys.exit("\n".join(f"{url}: broken link to {link}" for url, link in broken))
else:
    print(f"No broken links in {len(site)} pages")
