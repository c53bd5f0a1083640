//! The threads that share a tick.

use std::num::NonZeroUsize;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// As many as asked for, or else one for each core.
pub fn count(asked: Option<u16>) -> usize {
    asked.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
}

/// Run a whole loop inside one `install`: each call from outside blocks, and now and then allocates.
pub fn pool(asked: Option<u16>) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(count(asked)).thread_name(|index| format!("tick-{index}")).build()
}
