"""A finished picture, and the one style that all pictures are drawn and written in."""

import functools
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from clearwood.core.errors import ClearwoodWarning
from clearwood.core.files import PathLike, replacing
from clearwood.views.colours import FAINT, GREY, INK, MUTED
from clearwood.views.formats import picture_format

DPI, MOST_PIXELS, MOST_PIXELS_A_SIDE = 160, 50e6, 32_000
# With no date in it, the same picture is the same file.
METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}
# Letters that Matplotlib's own font lacks come from whichever of these is installed.
WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
STYLE = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "clearwood",
    "pdf.fonttype": 42,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}
_ONE_AT_A_TIME = threading.RLock()


class Picture:
    """Shows itself in a notebook. `figure` is the Matplotlib figure, for further changes."""

    def __init__(self, draw: Callable[[], Figure]) -> None:
        with _styled():
            self.figure = draw()

    def save(self, path: PathLike) -> None:
        """Write SVG, PNG or PDF, as the file's name says."""
        content, lacks_letters = self._render(picture_format(path))
        with replacing(path) as stream:
            stream.write(content)
        if lacks_letters and picture_format(path) != "svg":
            message = f"No installed font has some letters in {Path(path).name}. An .svg picture keeps them."
            warnings.warn(message, ClearwoodWarning, stacklevel=2)

    def svg(self) -> str:
        """The picture as an `<svg>` element, whose text is still text."""
        document = self._render("svg")[0].decode()
        return document[document.index("<svg") :]

    _repr_svg_ = svg

    def _render(self, format: str) -> tuple[bytes, bool]:
        width, height = self.figure.get_size_inches()
        dpi = min(DPI, (MOST_PIXELS / (width * height)) ** 0.5, MOST_PIXELS_A_SIDE / max(width, height))
        stream = io.BytesIO()
        with _styled() as heard:
            self.figure.savefig(stream, format=format, dpi=dpi, metadata=METADATA[format])
        return stream.getvalue(), any("missing from" in str(warning.message) for warning in heard)


@contextmanager
def _styled() -> Iterator[list[warnings.WarningMessage]]:
    """Matplotlib reads some options only from its settings, so ours stand in for the user's meanwhile."""
    ours = ["default", STYLE, {"font.family": _font_families()}]
    with _ONE_AT_A_TIME, style.context(ours), warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        yield heard


@functools.cache
def _font_families() -> list[str]:
    installed = set(fontManager.get_font_names())
    return ["sans-serif", *(name for name in WIDE_FONTS if name in installed)]
