//! What any program needs: files, JSON text, threads and signals. Nothing here knows of cases or engines.

#![allow(missing_docs, reason = "this is public only for the suite's own tests and fuzz targets")]

pub mod clock;
pub mod exact;
pub mod files;
pub mod in_order;
pub mod interrupt;
pub mod layout;
pub mod parallel;
pub mod text;
