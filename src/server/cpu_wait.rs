//! How long a thread has been ready to run without a CPU to run on. Only Linux tells.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::Duration;

/// It measures the thread that opened it.
pub(super) struct CpuWait {
    schedstat: Option<File>,
    total: Duration,
}

impl CpuWait {
    pub fn open() -> Self {
        let mut wait =
            Self { schedstat: File::open("/proc/thread-self/schedstat").ok(), total: Duration::ZERO };
        wait.lap();
        wait
    }

    /// The wait since the last call.
    pub fn lap(&mut self) -> Option<Duration> {
        let (file, mut line) = (self.schedstat.as_mut()?, [0; 80]);
        let length = file.rewind().and_then(|()| file.read(&mut line)).ok()?;
        // Nanoseconds running, nanoseconds on a run queue, and turns on a CPU.
        let total =
            Duration::from_nanos(str::from_utf8(&line[..length]).ok()?.split(' ').nth(1)?.parse().ok()?);
        Some(total.saturating_sub(std::mem::replace(&mut self.total, total)))
    }
}
