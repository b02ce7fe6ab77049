import os
import signal
import sys
import threading
import time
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


def record(event):
    with open(database.with_name("uptime.log"), "a") as log:
        print(time.strftime("%F %T"), f"pid={os.getpid()} port={port} slug_length={store.slug_length}", event, file=log)


def await_stop():
    record(f"stopped by pid {signal.sigwaitinfo({signal.SIGTERM}).si_pid}")
    os._exit(0)


record("started")
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
threading.Thread(target=await_stop, daemon=True).start()
print(f"shortlinks {__version__} listening on {host}:{port}", flush=True)
server.serve_forever()
