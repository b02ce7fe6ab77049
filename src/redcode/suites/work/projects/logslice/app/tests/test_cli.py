import io
import json

from logslice.cli import main


def test_json_from_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("2026-03-02T09:00Z INFO up\n2026-03-02T09:05Z FATAL down\n"))
    main(["--level", "error", "--format", "json"])
    record = json.loads(capsys.readouterr().out)
    assert record == {"time": "2026-03-02T09:05:00+00:00", "level": "CRITICAL", "message": "down"}
