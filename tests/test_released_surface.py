"""A program written against a release keeps working. public_surface.py records what that covers."""

import json

import public_surface
import pytest

RELEASED = json.loads(public_surface.RECORD.read_text())


def still_there(released, present):
    return set(released) <= set(present)


def still_first(released, present):
    return present[: len(released)] == released


def unchanged(released, present):
    return present == released


def still_callable(released, present):
    """Positions and defaults are kept, and whatever is new has a default."""
    positional = released[: released.index("*")] if "*" in released else released
    new = set(present) - set(released)
    optional = all("=" in each or each.startswith("*") for each in new)
    return still_first(positional, present) and still_there(set(released) - {"*"}, present) and optional


RULES = {
    "names": still_there,
    "arguments": still_callable,
    "files": still_there,
    "columns": still_first,
    "commands": unchanged,
    "flags": unchanged,
    "choices": still_there,
}


@pytest.fixture(scope="module")
def surface():
    return public_surface.surface()


@pytest.mark.parametrize("section", RELEASED)
def test_what_was_released_is_still_there(surface, section):
    present = surface[section]
    broken = [
        f"{name}: was {released}, is {present.get(name, 'gone')}"
        for name, released in RELEASED[section].items()
        if name not in present or not RULES[section](released, present[name])
    ]
    assert not broken, "\n".join(broken)


def test_no_new_flag_is_required(surface):
    new = [
        flag
        for flag in surface["flags"].keys() - RELEASED["flags"]
        if flag.split()[0] in RELEASED["commands"]
    ]
    assert [flag for flag in new if surface["flags"][flag].endswith("required")] == []


@pytest.mark.parametrize(
    ("present", "kept"),
    [
        ("X y=None z=1 * a=1 b=2", True),
        ("X y=None a=1", True),
        ("X * y=None a=1", False),
        ("X z=1 y=None * a=1", False),
        ("X y=None * a=2", False),
        ("X y=None * a=1 b", False),
        ("X y=None", False),
    ],
)
def test_the_rule_for_arguments(present, kept):
    assert still_callable(["X", "y=None", "*", "a=1"], present.split()) == kept
