//! Matrices, and the operations on polynomials, against independent implementations on every device.

mod air;
mod element;
mod fill;
mod fri;
mod lifted;
mod matrix;
mod ntt;
