//! The phases of a tick, and the timing of the parallel tasks within them.

mod phase;
mod task;

pub use phase::Phase;
pub use task::task;
pub(crate) use task::{start_reporting, stop_reporting};
