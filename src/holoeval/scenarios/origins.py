"""Where a built-in scenario's files come from."""

import os
from urllib.parse import quote, urlsplit

from msgspec import Struct

from holoeval.records import InputError


class UnavailableError(InputError):
    """A built-in scenario's data cannot be had. The message says where to put it, and a suite goes on."""


class AbsentError(UnavailableError):
    """A copy of the data lacks the part that was asked for."""


class Origin(Struct, frozen=True):
    """One file or archive."""

    name: str
    """Its path inside the scenario's folder."""
    url: str | None = None
    """None where users must bring their own copy."""
    sha256: str | None = None
    advice: str = ""
    """What to know when it cannot be downloaded, as a sentence: who grants access, or why it is gone."""


class HubFiles(Struct, frozen=True):
    """The files of a Hugging Face data set that match a pattern, such as the shards of one split."""

    repository: str
    revision: str
    pattern: str
    """Matched against the end of a path, such as `de-en/test-*.parquet`."""
    advice: str = ""

    @property
    def listing_url(self) -> str:
        revision = quote(self.revision, safe="")
        return f"{hub_endpoint()}/api/datasets/{self.repository}/tree/{revision}?recursive=true"

    def url_of(self, path: str) -> str:
        revision = quote(self.revision, safe="")
        return f"{hub_endpoint()}/datasets/{self.repository}/resolve/{revision}/{quote(path)}"


def hub_endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def web(url: str, name: str | None = None, sha256: str | None = None) -> Origin:
    return Origin(name or urlsplit(url).path.rpartition("/")[2], url, sha256)


def github(repository: str, revision: str, path: str, sha256: str | None = None) -> Origin:
    return web(f"https://raw.githubusercontent.com/{repository}/{revision}/{path}", sha256=sha256)


def codalab(bundle: str, name: str, member: str = "") -> Origin:
    """`member` is the file inside a bundle that is a folder."""
    return Origin(name, f"https://worksheets.codalab.org/rest/bundles/{bundle}/contents/blob/{member}")


def google_drive(file_id: str, name: str) -> Origin:
    # `confirm` passes the page that stands before a file too large to scan for viruses.
    return Origin(
        name, f"https://drive.usercontent.google.com/download?id={file_id}&export=download&confirm=t"
    )
