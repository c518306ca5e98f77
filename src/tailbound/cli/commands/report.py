"""`report`: the analysis that a TOML file describes, on the terminal and as a page."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from ...core.errors import AssumptionViolated, TailboundError
from ...core.text import ESTIMATED
from ..options import Output
from ..reading import progress
from ..readouts import finish


def report(
    *,
    experiment: Annotated[Path, Argument(help="A TOML file with the metrics, the groups and the rest.")],
    files: Annotated[list[str] | None, Argument(help="The data. Default: the source that the file names.")] = None,
    output: Output,
) -> None:
    """A whole experiment from a TOML file: a table here, and one page to send. Its gates set the exit code."""
    from ...analysis.experiment import file as experiment_file

    try:
        with progress("Working") as show:
            readout = experiment_file.report(experiment, files, progress=show)
    except TailboundError as error:
        # This command's options are the file's settings, not flags.
        raise TailboundError(_in_settings(error)) from None
    output.show(readout, document=readout.to_document(_as_settings), record=readout.to_dict(_as_settings))
    finish(readout, output)


def _in_settings(error: TailboundError) -> str:
    message = error.worded(_as_settings)
    if not isinstance(error, AssumptionViolated) or error.suggestion is None:
        return message
    words = shlex.split(error.suggestion.flags)
    fitting = {
        flag.removeprefix("--"): text if flag == "--tail" else float(text)
        for flag, text in zip(words[::2], words[1::2], strict=True)
    }
    message = message.replace(repr(error.suggestion), "the one that follows")
    return f"{message} Settings that fit these data ({ESTIMATED}): {_as_settings(fitting)}"


def _as_settings(options: Mapping[str, Any]) -> str:
    return " and ".join(_setting(name, value) for name, value in options.items())


def _setting(name: str, value: Any) -> str:
    if hasattr(value, "settings"):
        return _as_settings(value.settings)
    return f"{name} = {'...' if value is ... else json.dumps(value, ensure_ascii=False, default=str)}"
