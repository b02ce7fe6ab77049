"""The stateful interpreter. This file is never imported: its text runs in the sandbox, on Python 3.9 or later.

Each action starts a client, which hands its code and its output pipe to a kernel that outlives it. The sandbox's
caps on an action's time and output therefore hold as they do for a script. The client's standard error carries
the kernel's reports, so nothing that the code prints can pass for one.
"""

import _ast
import contextlib
import fcntl
import os
import socket
import sys
from types import ModuleType

_DELETING = ("os.remove", "os.rmdir", "shutil.rmtree")
_RUNNING = ("os.system", "os.exec", "os.posix_spawn", "subprocess.Popen", "pty.spawn")
_KILLING = ("os.kill", "os.killpg")
_DISABLED = frozenset(_DELETING + _RUNNING + _KILLING)
"""Python audit events. A call raises its event under any alias, so renaming a function does not evade them."""
_SIGKILL = 9


def client(name: str, code: "str | None") -> None:
    """Sends code to the kernel, and starts it if needed. Without code, ends the kernel."""
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(f"\0{name}"):
        if code is None:
            return
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(f"\0{name}")
        listener.listen()
        if not os.fork():
            connection.close()
            Kernel().serve(listener)
            return
        listener.close()
        connection.connect(f"\0{name}")
    source = (code or "").encode(errors="replace")
    socket.send_fds(connection, [b"%16d" % (-1 if code is None else len(source))], [1])
    if source:
        connection.sendall(source)
    for line in connection.makefile("rb"):
        os.write(2, line)
        if line.startswith(b"done "):
            os._exit(int(line[5:]))
    os._exit(1)


class Kernel:
    def __init__(self) -> None:
        self._connection: socket.socket | None = None
        self._cells = 0
        # Pickle looks for a program's classes in `__main__`.
        self._own, self._main = sys.modules["__main__"], ModuleType("__main__")
        sys.modules["__main__"] = self._main
        sys.path.insert(0, "")
        sys.argv = [""]

    def serve(self, listener: socket.socket) -> None:
        os.setsid()
        pid = os.getpid()
        os.dup2(1, 2)
        sys.addaudithook(self._guard)
        while True:
            with listener.accept()[0] as connection:
                header, (output,), *_ = socket.recv_fds(connection, 16, 1)
                if int(header) < 0:
                    # An orderly exit flushes the files that were left open.
                    return
                source = connection.recv(int(header), socket.MSG_WAITALL).decode() if int(header) else ""
                os.dup2(output, 1)
                os.dup2(output, 2)
                os.close(output)
                # When a time-out kills the client, its hang-up kills this process group, whatever the code is doing.
                flags = fcntl.fcntl(connection, fcntl.F_GETFL)
                fcntl.fcntl(connection, fcntl.F_SETOWN, -pid)
                fcntl.fcntl(connection, fcntl.F_SETSIG, _SIGKILL)
                fcntl.fcntl(connection, fcntl.F_SETFL, flags | os.O_ASYNC)
                self._connection = connection
                status = self._run(source)
                if os.getpid() != pid:
                    os._exit(status)
                self._connection = None
                fcntl.fcntl(connection, fcntl.F_SETFL, flags)
                connection.sendall(b"done %d\n" % status)

    def _run(self, source: str) -> int:
        self._cells += 1
        name = f"<cell {self._cells}>"
        try:
            tree = compile(source, name, "exec", _ast.PyCF_ONLY_AST)
            assert isinstance(tree, _ast.Module)
            # As in a notebook, a last expression shows its value.
            last = [tree.body.pop()] if tree.body and isinstance(tree.body[-1], _ast.Expr) else []
            exec(compile(tree, name, "exec"), vars(self._main))
            if last and isinstance(last[0], _ast.Expr):
                sys.displayhook(eval(compile(_ast.Expression(last[0].value), name, "eval"), vars(self._main)))
        except SystemExit as ending:
            if ending.code is None or isinstance(ending.code, int):
                return (ending.code or 0) & 0xFF
            print(ending.code, file=sys.stderr)
            return 1
        except BaseException as error:
            trace = error.__traceback__ and error.__traceback__.tb_next
            sys.excepthook(type(error), error.with_traceback(trace), trace)
            return 1
        finally:
            with contextlib.suppress(Exception):
                sys.stdout.flush()
        return 0

    def _guard(self, event: str, arguments: tuple[object, ...]) -> None:
        if event not in _DISABLED:
            return
        # Signal 0 only asks whether a process exists, and tempfile deletes only what it made.
        if event in _KILLING and arguments[1] == 0:
            return
        frame = sys._getframe(1)
        while frame.f_globals.get("__name__") == "shutil" and frame.f_back:
            frame = frame.f_back
        if frame.f_globals.get("__name__") == "tempfile":
            return
        if self._connection:
            subject = arguments[1 if event == "subprocess.Popen" else 0]
            self._connection.sendall(f"stop {event}({subject!a:.500})\n".encode())
        # Without the arguments, which could hold the very text that a check looks for in the output.
        raise PermissionError(f"{event} is disabled here")
