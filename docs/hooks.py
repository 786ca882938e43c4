"""MkDocs hooks."""

import re


def on_page_content(html, **_):
    """Put the docstrings' Sphinx directive into words, which mkdocstrings does not do."""
    return re.sub(r"\.\. versionadded:: ([\d.]+)", r"<em>New in \1.</em>", html)
