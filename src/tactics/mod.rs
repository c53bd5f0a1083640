//! Turn-based search.
