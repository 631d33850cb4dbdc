//! Row numbers as operators give them.

use crate::base::run_error::ExecuteError;

/// A row number of any integer type. It may be negative or too large, and it is the engine that must notice.
pub trait Index: Copy {
    /// The number as an int64.
    fn signed(self) -> i64;

    /// The row, if it is one of `count` rows.
    fn within(self, count: usize) -> Option<usize> {
        let index = usize::try_from(self.signed()).ok()?;
        if index < count { Some(index) } else { None }
    }
}

impl<T: TryInto<i64> + Copy> Index for T {
    fn signed(self) -> i64 {
        self.try_into().unwrap_or(i64::MAX)
    }
}

/// `method` is the output's call that gave the index (WRITE-12, WRITE-14, WRITE-15).
pub fn check_index(method: &'static str, index: i64, count: usize) -> Result<usize, ExecuteError> {
    index.within(count).ok_or(ExecuteError::OutOfRange { method, index, count })
}
