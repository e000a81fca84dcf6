//! What a value works out about itself once, when it is first asked.

use std::sync::OnceLock;

/// It follows from the rest of the value, so it plays no part in comparisons.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memo<T>(pub OnceLock<T>);

impl<T> PartialEq for Memo<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
