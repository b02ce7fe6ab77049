import sys
from configparser import ConfigParser
from pathlib import Path

from . import __version__
from .server import Server
from .store import Store

config = ConfigParser()
config.read_string(Path(sys.argv[1] if len(sys.argv) > 1 else "config.ini").read_text())
database = Path(config["links"]["database"])
database.parent.mkdir(parents=True, exist_ok=True)
store = Store(database, config["links"].getint("slug_length"))
host, port = config["server"]["host"], config["server"].getint("port")
server = Server((host, port), store, config["server"]["base_url"])
print(f"shortlinks {__version__} listening on {host}:{port}", flush=True)
server.serve_forever()
