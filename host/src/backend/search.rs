//! What a back end does for searches.

/// The search primitives of a back end.
pub trait Searches {}

impl Searches for super::Cpu {}
