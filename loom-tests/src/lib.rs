//! Loom models of the reference engine. They are under `tests/`.
