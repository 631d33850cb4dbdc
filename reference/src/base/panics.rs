//! A panic becomes an error, and never reaches the caller (FAIL-7).

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::base::operator_error::OperatorError;

/// The reason to expect that a lock is not poisoned, and that a thread ends well.
pub const NO_PANIC: &str = "panics are contained";

/// Runs some code, and gives the text of its panic if it has one.
pub fn contain<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|panic| {
        if let Some(text) = panic.downcast_ref::<String>() {
            text.clone()
        } else if let Some(text) = panic.downcast_ref::<&str>() {
            text.to_string()
        } else {
            "unknown panic".to_owned()
        }
    })
}

/// As [`contain`], where a panic is just another error.
pub fn contain_as_error<T>(code: impl FnOnce() -> Result<T, OperatorError>) -> Result<T, OperatorError> {
    match contain(code) {
        Ok(result) => result,
        Err(text) => Err(OperatorError::unspecified(format!("panic: {text}"))),
    }
}
