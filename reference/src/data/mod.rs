//! Values, the frame that holds them, and the request and result around it.

pub mod frame;
pub mod json;
pub mod request;
pub mod text;
pub mod value;
