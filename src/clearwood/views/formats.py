"""Which file names stand for pictures. It imports nothing heavy, so a command can check before it works."""

import os
from pathlib import Path

from clearwood.core.errors import SettingError
from clearwood.core.files import PathLike


def picture_format(path: PathLike) -> str:
    ending = Path(path).suffix.lower()
    if ending not in (".svg", ".png", ".pdf"):
        raise SettingError(f"Cannot draw {os.fspath(path)}: end the picture's name in .svg, .png or .pdf.")
    return ending[1:]
