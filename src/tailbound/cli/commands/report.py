"""`report`: the analysis that a TOML file describes, on the terminal and as a page."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ...core.errors import TailboundError
from ..errors import refuse
from ..options import Output
from ..reading import progress
from ..readouts import finish
from ..settings import as_settings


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
        refuse(error, as_settings)
    output.show(readout, document=readout.to_document(as_settings), record=readout.to_dict(as_settings))
    finish(readout, output)
