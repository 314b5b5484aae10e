//! mock-driver.
