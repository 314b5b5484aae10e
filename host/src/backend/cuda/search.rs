//! Searches on the GPU.

impl crate::backend::search::Searches for super::Job<'_> {}
