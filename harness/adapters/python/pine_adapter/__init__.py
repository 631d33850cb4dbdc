"""Serves Pineapple's Python engine to pine-conform. See docs/adapters.md for the protocol."""
