"""Pictures: checking them, and finding their bytes. Records carry only their hashes."""

from holoeval.pictures.reading import (
    PictureError,
    admit,
    admit_file,
    blank_picture,
    drawn,
    pixels,
    shown,
    size_of,
    without_metadata,
)
from holoeval.pictures.shelf import content, keep, lend

__all__ = [
    "PictureError",
    "admit",
    "admit_file",
    "blank_picture",
    "content",
    "drawn",
    "keep",
    "lend",
    "pixels",
    "shown",
    "size_of",
    "without_metadata",
]
