"""The server against its own description."""

import subprocess
import sys
from pathlib import Path


def test_no_request_breaks_the_server_or_its_description(serve, tmp_path):
    address = serve("--events sqlite:events.db")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    flags = f"--checks {checks} --max-examples 40 --seed 1 --phases coverage,fuzzing"
    tool = Path(sys.executable).with_name("schemathesis")
    call = [tool, "run", *flags.split(), f"{address}/openapi.json"]
    subprocess.run(call, cwd=tmp_path, check=True)
