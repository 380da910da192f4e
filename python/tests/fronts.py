"""The command line and the server, asked as Python is."""

import contextlib
import csv
import io
import json
import subprocess
import sys
import urllib.error
import urllib.request
from typing import NamedTuple

from prefrank import _native

SCORERS = "auto mf knn lightgcn recency gru transitions content cosine rp3beta als ease popularity"
# The server is the test's own, so no proxy may stand between.
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Printed(NamedTuple):
    status: int
    results: str
    notices: str

    def rows(self):
        assert self.status == 0, self.notices
        return list(csv.DictReader(io.StringIO(self.results)))


def run(capfd, *arguments):
    """Runs the command in this process, which spares hundreds of starts of Python."""
    capfd.readouterr()
    return Printed(_native.run(["prefrank", *map(str, arguments)]), *capfd.readouterr())


@contextlib.contextmanager
def served(*arguments):
    """Serves on a free port, and yields a function from a path and body to a status and answer."""
    call = [sys.executable, "-m", "prefrank", "serve", *arguments, "--port", "0"]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "listening" in line).split()[-1]

            def post(path, body, method="POST"):
                asked = urllib.request.Request(address + path, json.dumps(body).encode())
                asked.method = method
                try:
                    answer = _OPENER.open(asked, timeout=60)
                except urllib.error.HTTPError as refusal:
                    answer = refusal
                with answer:
                    return answer.status, json.load(answer)

            yield post
        finally:
            process.kill()
