//! A thread for key exchanges, each of which takes as long as dozens of snapshots.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use krait_proto::transport::{FinishedExchange, KeyExchange};

use crate::room::Room;

/// It still gets a tenth of a busy core.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;

/// The listener hands out only so many exchanges until they come back, which bounds both channels. The thread ends
/// when this is dropped.
pub(super) struct KeyExchangeThread {
    started: Sender<KeyExchange>,
    finished: Receiver<FinishedExchange>,
}

impl KeyExchangeThread {
    pub fn start() -> io::Result<Self> {
        let ((started, to_run), (done, finished)) = (channel::<KeyExchange>(), channel());
        let work = move || {
            // Where it shares a core with the tick, the tick goes first. Only on Linux is niceness a thread's own.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(NICENESS);
            to_run.iter().all(|exchange| done.send(exchange.run()).is_ok())
        };
        std::thread::Builder::new().name("key-exchange".into()).spawn(work)?;
        Ok(Self { started, finished })
    }

    /// Gives the room the exchanges that are done, so that it answers them.
    pub fn collect(&mut self, room: &mut Room, now: Duration) {
        self.finished.try_iter().for_each(|exchange| room.network().finish_exchange(now, exchange));
    }

    /// Starts those that are due. Call it after a tick, so that they run while the loop sleeps.
    pub fn dispatch(&mut self, room: &mut Room) -> io::Result<()> {
        std::iter::from_fn(|| room.network().start_exchange())
            .try_for_each(|exchange| self.started.send(exchange).map_err(drop))
            .map_err(|()| io::Error::other("the thread for key exchanges has stopped"))
    }
}
