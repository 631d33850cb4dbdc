//! What an operator is.

use std::any::Any;

use crate::base::operator_error::OperatorError;
use crate::config::declarations::Metadata;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::output::OperatorOutput;

/// Init is the function given to [`Registry::register`](crate::Registry::register). The rest of an operator's life is
/// here, in order.
pub trait Operator: Any + Send + Sync {
    /// Where the ready-made [`set_metadata`](Self::set_metadata) keeps the field lists.
    fn metadata_holder(&mut self) -> Option<&mut MetadataHolder> {
        None
    }

    /// Follows Init, once (LIFE-6). An error refuses the config.
    #[doc(alias = "MetadataAware")]
    fn set_metadata(&mut self, metadata: Metadata) -> Result<(), OperatorError> {
        if let Some(holder) = self.metadata_holder() {
            *holder = metadata;
        }
        Ok(())
    }

    /// May run concurrently, for several requests or shards, and keeps no state from any of them (LIFE-15).
    fn execute(
        &self,
        context: &Context,
        input: &OperatorInput,
        output: &mut OperatorOutput,
    ) -> Result<(), OperatorError>;

    /// Called exactly once, when the engine is retired and no request is running (LIFE-10, LOCK-7).
    #[doc(alias = "Closer")]
    fn close(&self) -> Result<(), OperatorError> {
        Ok(())
    }
}

/// A field of this type, given out by [`Operator::metadata_holder`], saves writing `set_metadata`.
pub type MetadataHolder = Metadata;
