//! Forwards the driver's functions to a `libcuda` that is opened at run time.
