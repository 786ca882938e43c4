"""A finding of `train`, in the one form that the terminal, summary.json and the report all take."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class Section:
    key: str  # In summary.json.
    title: str
    sentences: list[str]  # The answer first. They are printed, and open the report's section.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # By title, for the report and tables/.
    summary: Any = None  # In types that JSON holds.
    formats: dict[str, str] = field(default_factory=dict)  # Of the tables' columns, such as ".1%".
    methods: list[str] = field(default_factory=list)  # Sentences for the methods paragraph.
