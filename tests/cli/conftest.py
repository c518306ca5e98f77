import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tailbound.cli.app import app


class Shell:
    """Runs commands in this process, in an empty folder."""

    def __call__(self, line, code=0, stdin=None):
        result = CliRunner().invoke(app, shlex.split(line), input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, line, code=0, stdin=None):
        return json.loads(self(f"{line} --json", code, stdin).stdout, parse_constant=pytest.fail)

    def numbers(self, record):
        """A result's record without the words, which name columns and groups that an array does not have."""
        words = "statement", "assumes", "quantity", "labels", "results"
        return {key: value for key, value in record.items() if key not in words}

    def error(self, line, stdin=None):
        """The message of a command that must refuse its input and print no result."""
        result = self(line, 2, stdin)
        assert result.stdout == ""
        return result.stderr

    def csv(self, name="data.csv", /, **columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()
