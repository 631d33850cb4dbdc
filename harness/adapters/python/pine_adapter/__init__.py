"""Serves Pineapple's Python engine to pine-conform. See docs/adapters.md for the protocol."""

from pine_adapter.protocol import serve

__all__ = ["serve"]
