//! The command's input formats.
