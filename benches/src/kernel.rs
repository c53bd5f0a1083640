//! What the benchmark asks of Linux about a child process and the machine. On other systems it compiles, and refuses to run.

pub use system::{cpu, interrupt, peak_kb, stolen};

pub const NEEDS_LINUX: &str = "the benchmark needs Linux, whose /proc tells what a process costs";

#[cfg(target_os = "linux")]
mod system {
    use std::process::Child;
    use std::time::Duration;

    use procfs::process::Process;
    use procfs::{CurrentSI, KernelStats, ProcResult};
    use rustix::process::{Pid, Signal, kill_process};

    pub fn cpu(child: &Child) -> anyhow::Result<Duration> {
        let tasks = Process::new(child.id() as i32)?.tasks()?;
        let nanos = tasks.map(|task| Ok(task?.schedstat()?.sum_exec_runtime));
        Ok(Duration::from_nanos(nanos.sum::<ProcResult<u64>>()?))
    }

    pub fn peak_kb(child: &Child) -> Option<u64> {
        Process::new(child.id() as i32).ok()?.status().ok()?.vmhwm
    }

    pub fn interrupt(child: &Child) -> anyhow::Result<()> {
        Ok(kill_process(Pid::from_child(child), Signal::INT)?)
    }

    /// The time since boot for which a virtual machine's cores had work, and its host ran something else.
    pub fn stolen() -> anyhow::Result<Duration> {
        Ok(KernelStats::current()?.total.steal_duration().unwrap_or_default())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::Child;
    use std::time::Duration;

    pub fn cpu(_: &Child) -> anyhow::Result<Duration> {
        anyhow::bail!(super::NEEDS_LINUX)
    }

    pub fn peak_kb(_: &Child) -> Option<u64> {
        None
    }

    pub fn interrupt(_: &Child) -> anyhow::Result<()> {
        anyhow::bail!(super::NEEDS_LINUX)
    }

    pub fn stolen() -> anyhow::Result<Duration> {
        anyhow::bail!(super::NEEDS_LINUX)
    }
}
