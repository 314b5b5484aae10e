//! Hashing: batches of messages, and single long inputs.

mod absorb;
mod arrays;
mod batch;
pub mod hasher;
mod long_input;
pub mod route;
