//! Nonce hashing and search.
