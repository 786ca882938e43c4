"""The `shapelearn` command. Commands import the library only when they run, so that help is quick."""

from shapelearn._cli.app import main

__all__ = ["main"]
