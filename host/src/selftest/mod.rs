//! Every kernel against the CPU.
