//! `krait serve` as an operator runs it: the real program, on real sockets on loopback.

mod backend;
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
