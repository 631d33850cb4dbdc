//! The choice between the two layouts of a frame.

use crate::data::column_frame::ColumnFrame;
use crate::data::frame::Frame;
use crate::data::row_frame::RowFrame;
use crate::data::value::Row;

/// The config's `storage_mode` (STORAGE-1). No operator and no result can tell the modes apart (STORAGE-2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StorageMode {
    /// One map for each item.
    #[default]
    Row,
    /// One array and one presence bitmap for each field.
    Column,
}

impl StorageMode {
    /// Both modes.
    pub const ALL: [StorageMode; 2] = [StorageMode::Row, StorageMode::Column];

    /// As a config spells it.
    pub fn name(self) -> &'static str {
        match self {
            StorageMode::Row => "row",
            StorageMode::Column => "column",
        }
    }
}

/// A frame that holds this data.
pub fn new_frame(mode: StorageMode, common: Row, items: Vec<Row>) -> Box<dyn Frame> {
    match mode {
        StorageMode::Row => Box::new(RowFrame::new(common, items)),
        StorageMode::Column => Box::new(ColumnFrame::new(common, items)),
    }
}
