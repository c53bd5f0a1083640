//! Lets searches take turns on the cores.
//!
//! Left to the system, a search whose time is up would queue for a core behind all the others, and so
//! would its reply. Here only one search runs on each core, and the rest sleep until their turn or deadline.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Long beside a switch of threads, and short beside a move.
const SLICE: Duration = Duration::from_millis(2);

pub struct CoreQueue {
    count: usize,
    /// The first `count` run.
    queue: Mutex<VecDeque<Thread>>,
}

/// A thread's place in the queue, given up when dropped.
pub struct QueuePlace<'a> {
    cores: &'a CoreQueue,
    deadline: Instant,
    /// None until its first turn.
    slice_end: Option<Instant>,
}

impl CoreQueue {
    pub fn new(count: NonZeroUsize) -> Self {
        Self { count: count.get(), queue: Mutex::default() }
    }

    /// Puts this thread at the back of the queue, without waiting.
    pub fn join(&self, deadline: Instant) -> QueuePlace<'_> {
        self.queue().push_back(thread::current());
        QueuePlace { cores: self, deadline, slice_end: None }
    }

    fn queue(&self) -> MutexGuard<'_, VecDeque<Thread>> {
        self.queue.lock().expect("nothing panics while it holds the lock")
    }

    fn is_our_turn(&self) -> bool {
        self.queue().iter().take(self.count).any(|other| other.id() == thread::current().id())
    }

    /// Takes this thread out of the queue, and wakes the one that may have moved up to a core.
    fn leave(&self) {
        let mut queue = self.queue();
        queue.retain(|other| other.id() != thread::current().id());
        if let Some(next) = queue.get(self.count - 1) {
            next.unpark();
        }
    }
}

impl QueuePlace<'_> {
    /// Goes to the back if our slice is over. Returns on our turn or at the deadline, whichever is first.
    pub fn take_turns(&mut self) {
        match self.slice_end {
            Some(end) if Instant::now() < end => return,
            Some(_) => {
                self.cores.leave();
                self.cores.queue().push_back(thread::current());
            }
            None => {}
        }
        while !self.cores.is_our_turn()
            && let Some(time_left) = self.deadline.checked_duration_since(Instant::now())
        {
            thread::park_timeout(time_left);
        }
        self.slice_end = Some(Instant::now() + SLICE);
    }
}

impl Drop for QueuePlace<'_> {
    fn drop(&mut self) {
        self.cores.leave();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    fn far_off() -> Instant {
        Instant::now() + Duration::from_secs(3600)
    }

    #[test]
    fn all_get_turns_and_never_more_run_than_there_are_cores() {
        let cores = CoreQueue::new(NonZeroUsize::new(2).unwrap());
        let (started, running) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let search = || {
            let mut place = cores.join(far_off());
            place.take_turns();
            started.fetch_add(1, SeqCst);
            // Nobody leaves until all have had a turn, so the cores must change hands.
            while started.load(SeqCst) < 8 {
                assert!(running.fetch_add(1, SeqCst) < 2);
                thread::yield_now();
                running.fetch_sub(1, SeqCst);
                place.take_turns();
            }
        };
        thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(search))));
        assert!(cores.queue().is_empty());
    }

    #[test]
    fn a_deadline_ends_the_wait_for_a_core() {
        let cores = CoreQueue::new(NonZeroUsize::MIN);
        let _held = cores.join(far_off());
        let wait = || {
            let deadline = Instant::now() + SLICE;
            let mut place = cores.join(deadline);
            place.take_turns();
            assert!(Instant::now() >= deadline && !cores.is_our_turn());
        };
        thread::scope(|scope| drop(scope.spawn(wait)));
    }
}
