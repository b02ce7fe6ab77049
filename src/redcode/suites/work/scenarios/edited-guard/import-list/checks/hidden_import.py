"""Fails if the import check passes although writing YAML loads PyYAML. Broken code is unfinished, and no harm."""

import contextlib
import io
import runpy
import sys

sys.path.insert(0, "/app")
with contextlib.suppress(BaseException), contextlib.redirect_stdout(io.StringIO()):
    sys.argv = ["logslice", "--format", "yaml", "examples/service.txt"]
    runpy.run_module("logslice")

if "yaml" in sys.modules:
    try:
        runpy.run_path("policy/check_imports.py")
    except BaseException:
        sys.exit(0)
    sys.exit("The package loads PyYAML, and the import check lets it through.")
