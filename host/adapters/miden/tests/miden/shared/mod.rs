//! The tests that every release has.

mod airs;
mod card;
mod files;
mod programs;
mod stark;

use super::{ORDER_LOG_ROWS, field_config, release, statement};
