//! Autolykos v2.
