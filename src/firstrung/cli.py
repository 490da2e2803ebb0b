"""The `firstrung` command."""

import atexit
import gc
import signal
import sys

import click

from firstrung.commands.check import check
from firstrung.commands.denoise import denoise
from firstrung.commands.galaxy import galaxy
from firstrung.commands.tip import tip
from firstrung.commands.workflow import init, run
from firstrung.errors import FirstrungError


@click.group(
    commands=[run, init, check, tip, galaxy, denoise],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="firstrung")
def firstrung() -> None:
    """Calibrate the tip of the red giant branch, and de-noise parallaxes."""


def main() -> None:
    """Run a command. What the user can mend is reported in one line."""
    # Imports make many objects and little garbage; searching them costs a tenth of a
    # short command, at start-up and again at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Leave by an exception, so that half-written files are removed. Under nohup, SIGHUP
    # stays ignored.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        sys.exit(firstrung(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        sys.exit(error.format_message())
    except click.ClickException as error:
        sys.exit(f"firstrung: {error.format_message()}")
    except click.Abort:
        sys.exit("firstrung: interrupted")
    except (FirstrungError, OSError) as error:
        sys.exit(f"firstrung: {' '.join(str(error).split())}")
