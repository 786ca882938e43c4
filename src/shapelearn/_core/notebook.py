"""How results show themselves in a notebook."""

from html import escape

import pandas as pd

_MOST_ROWS, _MOST_COLUMNS = 40, 14


def notebook_html(heading: str, *blocks: str | pd.DataFrame) -> str:
    """A heading, then paragraphs and tables. All text stays text, whatever marks it holds."""
    parts = [f"<p><strong>{escape(heading)}</strong></p>"]
    for block in blocks:
        if isinstance(block, pd.DataFrame):
            parts.append(block.to_html(max_rows=_MOST_ROWS, max_cols=_MOST_COLUMNS, border=0, escape=True))
        elif block:
            parts.append("<p>" + escape(block).replace("\n", "<br>") + "</p>")
    # The classes keep Jupyter from reading what lies between dollar signs as a formula.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"
