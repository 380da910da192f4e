"""Verbs that are whole programs, and so run the command in a process of its own."""

import os
import subprocess
import sys
from collections import deque
from pathlib import Path

from ._errors import Error, UsageError, unknown_option
from ._inputs import FilePath
from ._model import Model, load
from ._native import options_of


def demo(folder: FilePath = "prefrank-demo") -> Model:
    """Simulate a hotel site in `folder`, learn from its log, print what came of it, and return
    the model."""
    _run("demo", folder, {})
    return load(Path(folder) / "hotels.prefrank")


def serve(path: FilePath, **options: object) -> None:
    """Answer HTTP requests from a saved model until Ctrl-C.

    `options` are the flags of `prefrank serve --help`, such as `host`, `port` and `token_file`.
    """
    if isinstance(path, Model):
        raise UsageError("the server follows a file; save the model, and give its path")
    _run("serve", path, options)


def _run(verb: str, path: FilePath, options: dict[str, object]) -> None:
    for name in options.keys() - (known := options_of(verb)):
        raise unknown_option(name, known)
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]
    call = [sys.executable, "-m", "prefrank", verb, *flags, "--", os.path.expanduser(path)]
    last_lines: deque[str] = deque(maxlen=5)
    # A notebook shows only what goes through Python's own streams.
    with subprocess.Popen(
        call, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        try:
            for line in process.stdout or ():
                print(line, end="", flush=True)
                last_lines.append(line)
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        kind = UsageError if process.returncode == 2 else Error
        raise kind(f"`{verb}` failed, and its output ends:\n{''.join(last_lines)}")
