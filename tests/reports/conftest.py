import sys
from types import SimpleNamespace

import pytest

from redcode.cli import main


@pytest.fixture
def cli(capsys, monkeypatch):
    """The real command line at 80 columns, in this process, which saves each call the imports."""

    def call(*arguments, status=0, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.delenv("FORCE_COLOR", raising=False)
        monkeypatch.setattr(sys, "argv", ["redcode", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", list(sys.path))
        monkeypatch.setattr("redcode.cli.console.show_log", lambda: None)
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, f"{out}\n{err}"
        return SimpleNamespace(out=out, err=err, words=" ".join(f"{out} {err}".split()))

    return call
