"""Letting results show themselves in notebooks."""

from clearwood.core.names import NOTEBOOK_HTML, resolve


class Displayed:
    """Shown as text at a prompt and, where there is a view for it, as HTML in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str | None:
        html: str | None = resolve(NOTEBOOK_HTML)(self)
        return html
