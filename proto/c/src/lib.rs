//! The krait client as a C library.
