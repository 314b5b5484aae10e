//! Turning Plonky3's elements, constants, constraints and lookups into hashgrove's.

pub mod constants;
pub mod constraints;
pub mod element;
pub mod lookups;

use super::p3;
