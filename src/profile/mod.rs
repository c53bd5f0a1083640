//! The phases of a tick, and the timing of them and of the parallel tasks within them.

mod phase;
mod span;
mod stopwatch;

pub use phase::Phase;
pub use span::task;
pub(crate) use span::{Span, start_reporting, stop_reporting};
pub use stopwatch::Stopwatch;
