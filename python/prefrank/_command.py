"""Verbs that are whole programs."""

import os
import subprocess
import sys
from pathlib import Path

from ._errors import Error
from ._inputs import FilePath
from ._model import Model, load


def demo(folder: FilePath = "prefrank-demo") -> Model:
    """Simulate a hotel site in `folder`, learn from its log, print what came of it, and return
    the model."""
    call = [sys.executable, "-m", "prefrank", "demo", "--", os.fspath(folder)]
    # A notebook shows only what goes through Python's own streams.
    with subprocess.Popen(
        call, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        line = ""
        try:
            for line in process.stdout or ():
                print(line, end="")
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise Error(f"the demo failed: {line.strip()}")
    return load(Path(folder) / "hotels.prefrank")
