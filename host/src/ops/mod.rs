//! The operations. Each is written once over any back end, and adds its methods to `Device` or `Pipeline`.
//!
//! A family imports only from those declared before it.

pub mod hash;

pub mod merkle;

pub mod search;

pub mod autolykos;

pub mod poly;

pub mod air;

pub mod fri;

pub mod lifted;

pub mod hiding;

pub mod fill;
