//! The threads that share a tick.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::settings::Settings;

/// Run a whole loop inside one `install`: each call from outside blocks, and now and then allocates.
pub fn pool(count: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(count).thread_name(|index| format!("tick-{index}")).build()
}

/// A pool of as many threads as `settings` ask for.
pub fn pool_for(settings: &Settings) -> Result<ThreadPool, ThreadPoolBuildError> {
    pool(settings.thread_count())
}
