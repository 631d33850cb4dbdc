//! Properties of the reference engine, for cargo-fuzz and proptest.
