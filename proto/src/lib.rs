//! The krait client library, and all that both ends of the protocol share.
