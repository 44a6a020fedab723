"""Models and results in a notebook. The HTML has no script, and styles nothing outside itself."""

from clearwood.model.base import Model
from clearwood.views.pages.blocks import render
from clearwood.views.pages.models import brief_blocks
from clearwood.views.pages.results import result_blocks


def to_html(thing: object) -> str:
    blocks = brief_blocks(thing) if isinstance(thing, Model) else result_blocks(thing)
    return render("notebook.html", blocks=blocks, notes=getattr(thing, "notes", ()))
