"""`holoeval view`."""

import logging
import os
import sys

from holoeval.cli import report, selecting
from holoeval.cli.output import Json, print_json

logger = logging.getLogger(__name__)


def view(
    folder: selecting.Folder = "holoeval-results", out: report.Site = None, as_json: Json = False
) -> None:
    """Write the HTML report and open it in a browser."""
    described = report.describe(report.write(folder, out))
    opened = _open(str(described["url"]))
    logger.info("Opened the report." if opened else "Found no browser to start: open this address in one.")
    if as_json:
        print_json(described | {"opened": opened})
    else:
        print(described["url"])


def _open(address: str) -> bool:
    import webbrowser

    # With no screen, Python would start a text browser, which cannot run the page and takes over the terminal.
    has_screen = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    )
    return has_screen and webbrowser.open(address)
