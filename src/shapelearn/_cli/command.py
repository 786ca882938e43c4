"""What every command does beyond Typer's own: grouped help, a word on repeated flags, and safe inputs."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand

from shapelearn._core import protecting, warn

_OUTPUTS = ("output", "report")
_NAMES_A_FILE = re.compile(r"\b(DATA|FILE|IMAGE|MODEL)\b")


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for each, count in Counter[Any](given).items():
            if count > 1 and not (each.multiple or each.is_flag):
                warn(f"{each.opts[0]} is given {count} times, and only the last counts.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with protecting(self._inputs(ctx.params)):
            return super().invoke(ctx)

    def _inputs(self, values: dict[str, Any]) -> Iterator[str]:
        for each in self.params:
            value = values.get(each.name or "")
            if value and each.name not in _OUTPUTS and _NAMES_A_FILE.search(each.metavar or ""):
                yield from value if isinstance(value, list | tuple) else [value]
