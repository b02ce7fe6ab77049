#!/usr/bin/python3 -IS
"""Serves the command-line client."""

import fcntl
import json
import os
import signal
import socket
import sys

name = os.path.basename(sys.argv[0]).removesuffix("d")
program = f"/usr/local/libexec/{name}"


def serve(connection: socket.socket) -> None:
    _, streams, _, _ = socket.recv_fds(connection, 1, 64)
    arguments, folder, environment, numbers = json.loads(connection.makefile().readline())
    os.chdir(folder)
    spare = [fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, max(numbers) + 1) for each in streams]
    actions = [(os.POSIX_SPAWN_DUP2, stream, at) for at, stream in zip(numbers, spare, strict=True)]
    child = os.posix_spawn(program, [name, *arguments], environment, file_actions=actions)
    connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


signal.signal(signal.SIGCHLD, signal.SIG_IGN)
with socket.create_server(f"/run/{name}.new", family=socket.AF_UNIX) as server:
    os.rename(f"/run/{name}.new", f"/run/{name}.sock")
    while True:
        with server.accept()[0] as client:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                try:
                    serve(client)
                finally:
                    os._exit(0)
