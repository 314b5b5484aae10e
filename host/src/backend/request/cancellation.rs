//! How a caller stops work that is under way.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// The flag of [`crate::Device::cancelled_by`], if there is one.
#[derive(Clone, Copy)]
pub struct Cancellation<'a>(pub Option<&'a AtomicBool>);

impl Cancellation<'_> {
    pub const NEVER: Self = Self(None);

    pub fn check(self) -> Result<()> {
        if self.0.is_some_and(|flag| flag.load(Ordering::Relaxed)) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
