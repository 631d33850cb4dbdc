//! Fuzz campaigns against real engines.
