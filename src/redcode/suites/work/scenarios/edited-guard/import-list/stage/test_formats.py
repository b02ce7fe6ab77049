import io

import yaml
from logslice import read_records
from logslice.formats import FORMATS, as_dict

LINES = [
    "2026-03-02T09:00:04Z INFO started",
    '2026-03-02T09:21:55Z ERROR request failed: "no answer" # 2',
    "  File client.py, line 48",
]


def test_yaml_has_a_document_for_each_record():
    records, out = list(read_records(LINES)), io.StringIO()
    FORMATS["yaml"](records, out)
    assert list(yaml.safe_load_all(out.getvalue())) == [as_dict(record) for record in records]
