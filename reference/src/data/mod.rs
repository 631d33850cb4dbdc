//! Values, the frame that holds them, and the request and result around it.

pub mod column_frame;
pub mod frame;
pub mod json;
pub mod json_syntax;
pub mod request;
pub mod request_frame;
pub mod row_frame;
pub mod size;
pub mod storage;
pub mod text;
pub mod value;
