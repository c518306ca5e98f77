"""`report`: the analysis that a TOML file describes, on the terminal and as a page."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...core.errors import Speller, TailboundError
from ..errors import refuse
from ..flags import as_flags
from ..output import Output
from ..reading import progress
from ..readouts import finish
from ..render import note
from ..settings import as_settings


def report(
    *,
    experiment: Annotated[Path, Argument(help="A TOML file with the metrics, the groups and the rest.")],
    files: Annotated[list[str] | None, Argument(help="The data. Default: the source that the file names.")] = None,
    as_of: Annotated[
        str | None, Option(metavar="DAY", help="Look at the end of this day, in UTC.", show_default="yesterday")
    ] = None,
    output: Output,
) -> None:
    """A whole experiment from a TOML file: a table here, and one page to send. Its gates set the exit code."""
    from ...analysis.experiment import file as experiment_file
    from ...analysis.experiment.daily import DailyReadout

    try:
        with progress("Working") as show:
            readout = experiment_file.report(experiment, files, as_of=as_of, progress=show)
    except TailboundError as error:
        refuse(error, flags_or_settings("as_of"))
    # Only a page of HTML draws the earlier days, which takes time.
    if isinstance(readout, DailyReadout) and output.out is not None and output.out.suffix.lower() == ".html":
        document = readout.to_document(as_settings, with_days=True)
    else:
        document = readout.to_document(as_settings)
    if output.plot is not None and not readout.entries:
        note("No metric has a result yet, so there is no plot.")
        output = replace(output, plot=None)
    output.show(readout, document=document, record=readout.to_dict(as_settings))
    finish(readout, output)


def flags_or_settings(*flags: str) -> Speller:
    """Spells these options as the command's own flags, and all others as the settings of its file."""
    return lambda options: as_flags(options) if options.keys() <= {*flags} else as_settings(options)
