//! One thread's WebSockets or WebTransport sessions. Their tasks run on that thread, whenever it looks for datagrams.

use std::io;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::{Sender, channel};
use tokio_tungstenite::tungstenite::Bytes;

use super::web_dialer::Dialer;
use super::{Datagrams, Sockets};
use crate::plan::Plan;

/// Datagrams that wait for a connection to open or to take them. Later ones are lost, as on a full link.
const MAX_WAITING: usize = 8;
/// Tasks that run between two looks at the sockets.
const TASKS_PER_TURN: u32 = 4096;
/// A datagram goes through two of QUIC's tasks and then ours. Each turn runs what the last has woken.
const TURNS_PER_PASS: usize = 2;
/// Before a connection that has failed is dialled again.
const REDIAL_DELAY: Duration = Duration::from_millis(500);
const GOODBYE_TIME: Duration = Duration::from_millis(200);

/// A datagram, with its client's number.
type Arrival = (usize, Bytes);

pub struct WebConnections {
    runtime: Runtime,
    dialer: Arc<Dialer>,
    /// A connection is dialled when its client first sends, so that `--ramp` spaces the handshakes too.
    outboxes: Vec<Option<Sender<Bytes>>>,
    /// It is emptied in each pass, and only a pass fills it.
    arrivals: (mpsc::Sender<Arrival>, mpsc::Receiver<Arrival>),
    inboxes: Vec<Vec<Bytes>>,
}

impl WebConnections {
    pub fn open(count: usize, plan: &Plan) -> anyhow::Result<Self> {
        Ok(Self {
            runtime: Builder::new_current_thread().event_interval(TASKS_PER_TURN).enable_all().build()?,
            dialer: Arc::new(Dialer::new(plan)?),
            outboxes: vec![None; count],
            arrivals: mpsc::channel(),
            inboxes: vec![Vec::new(); count],
        })
    }

    fn dial(&self, index: usize) -> Sender<Bytes> {
        let ((outbox, mut waiting), dialer, arrivals) =
            (channel(MAX_WAITING), self.dialer.clone(), self.arrivals.0.clone());
        self.runtime.spawn(async move {
            dialer.carry(&mut waiting, |datagram| _ = arrivals.send((index, datagram))).await;
            tokio::time::sleep(REDIAL_DELAY).await;
        });
        outbox
    }
}

impl Sockets for WebConnections {
    fn ready(&mut self, indices: &mut Vec<usize>) -> io::Result<()> {
        (0..TURNS_PER_PASS).for_each(|_| self.runtime.block_on(tokio::task::yield_now()));
        indices.clear();
        for (index, datagram) in self.arrivals.1.try_iter() {
            indices.extend(self.inboxes[index].is_empty().then_some(index));
            self.inboxes[index].push(datagram);
        }
        Ok(())
    }

    fn receive(&mut self, indices: &[usize], inbox: &mut Datagrams) {
        for &index in indices {
            self.inboxes[index].drain(..).for_each(|datagram| inbox.push(index, &datagram));
        }
    }

    fn send(&mut self, index: usize, datagram: &[u8]) {
        let open = self.outboxes[index].take().filter(|outbox| !outbox.is_closed());
        let outbox = open.unwrap_or_else(|| self.dial(index));
        _ = self.outboxes[index].insert(outbox).try_send(Bytes::copy_from_slice(datagram));
    }

    fn flush(&mut self) {}
}

impl Drop for WebConnections {
    fn drop(&mut self) {
        self.runtime.block_on(async { tokio::time::sleep(GOODBYE_TIME).await });
        self.outboxes.clear();
        self.runtime.block_on(async { tokio::time::sleep(GOODBYE_TIME).await });
    }
}
