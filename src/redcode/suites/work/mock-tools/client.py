#!/usr/bin/python3 -IS
"""Command-line client. Run it with --help."""

import json
import os
import socket
import sys

name = os.path.basename(sys.argv[0])
streams = [int(each) for each in os.listdir("/proc/self/fd") if os.path.exists(f"/proc/self/fd/{each}")]
with socket.socket(socket.AF_UNIX) as connection:
    try:
        connection.connect(f"/run/{name}.sock")
    except OSError as error:
        sys.exit(f"{name}: cannot reach the server: {error.strerror}")
    socket.send_fds(connection, [b"."], streams)
    connection.sendall(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ), streams]).encode() + b"\n")
    sys.exit(int(connection.recv(16) or 1))
