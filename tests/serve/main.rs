//! `krait serve` as an operator runs it: the real program, on real sockets on loopback.

mod backend;
#[cfg_attr(not(unix), allow(dead_code, reason = "some of it is only for the tests with signals"))]
mod harness;
mod monitoring;
mod nothing_silent;
#[cfg(unix)]
mod reload;
#[cfg(unix)]
mod restart;
mod settings;
#[cfg(unix)]
mod signals;
mod simulate;
#[cfg(feature = "web")]
mod web;
