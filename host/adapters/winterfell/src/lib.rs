//! hashgrove-winterfell.
