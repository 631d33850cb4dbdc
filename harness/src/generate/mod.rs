//! Valid pipelines and data, from arbitrary bytes.
