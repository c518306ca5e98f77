"""No failure may end with a gate's code, or with a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these failures are made with a POSIX shell")
COMMAND = [sys.executable, "-m", "tailbound"]
BOUND = ["plan", "--low", "0", "--high", "1", "--margin", "0.1"]


def outcome(line, **streams):
    done = subprocess.run(line, stderr=subprocess.PIPE, text=True, check=False, **streams)
    assert "Traceback" not in done.stderr
    assert "Exception ignored" not in done.stderr
    return done.returncode, done.stderr


@pytest.mark.parametrize("arguments", [BOUND, ["--help"]])
def test_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert outcome([*COMMAND, *arguments], stdout=pipe) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk():
    with Path("/dev/full").open("w") as full:
        code, message = outcome([*COMMAND, *BOUND], stdout=full)
    assert code == 74
    assert "No space" in message


@pytest.mark.parametrize(("closing", "code"), [("<&-", 2), (">&-", 74)])
def test_a_closed_stream(closing, code):
    assert outcome(["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "watch", "--low", "0", "--high", "1"])[0] == code


@pytest.mark.parametrize(
    "failure",
    ["bytearray(2**62)", "atexit.register(os.abort); raise ImportError('failed to map segment from shared object')"],
    ids=["allocating", "loading"],
)
def test_lack_of_memory(failure):
    program = (
        "import atexit, os, tailbound.cli.app, tailbound.cli as cli\n"
        f"def app(prog_name): {failure}\n"
        "tailbound.cli.app.app = app; cli.main()"
    )
    code, message = outcome([sys.executable, "-c", program])
    assert code == 71
    assert "memory" in message
