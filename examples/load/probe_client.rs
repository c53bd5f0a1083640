//! One honest client at an address of its own, which times its join and watches for snakes that jump.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use anyhow::Result;
use krait_proto::client::{MAX_DATAGRAM_BYTES, Options, Session, Status};
use krait_proto::snapshot::View;

pub struct ProbeClient {
    socket: UdpSocket,
    session: Session,
    origin: Instant,
    last: Option<(Duration, View)>,
    pub longest_gap: Duration,
    /// Of any head in view, from one snapshot to the next.
    pub longest_move_px: f32,
}

impl ProbeClient {
    pub fn new(source: Ipv4Addr, server: SocketAddr) -> Result<Self> {
        let socket = UdpSocket::bind((source, 0))?;
        socket.connect(server)?;
        socket.set_read_timeout(Some(Duration::from_millis(5)))?;
        let (session, origin) = (Session::new(Options::default(), Duration::ZERO), Instant::now());
        Ok(Self { socket, session, origin, last: None, longest_gap: Duration::ZERO, longest_move_px: 0.0 })
    }

    /// Gives the time until its first snapshot.
    pub fn join(&mut self) -> Result<Duration> {
        while self.last.is_none() {
            self.update()?;
        }
        Ok(self.origin.elapsed())
    }

    pub fn watch(&mut self, time: Duration) -> Result<()> {
        let end = Instant::now() + time;
        while Instant::now() < end {
            self.update()?;
        }
        Ok(())
    }

    fn update(&mut self) -> Result<()> {
        self.flush();
        let mut datagram = [0; MAX_DATAGRAM_BYTES];
        if let Ok(length) = self.socket.recv(&mut datagram) {
            self.session.receive(self.origin.elapsed(), &mut datagram[..length]);
            self.compare();
        }
        if self.session.status() == Status::Closed {
            anyhow::bail!("a newcomer failed: {:?}", std::iter::from_fn(|| self.session.next_event()).last());
        }
        Ok(())
    }

    fn compare(&mut self) {
        let (now, Some(view)) = (self.origin.elapsed(), self.session.view()) else { return };
        let Some((then, before)) = self.last.replace((now, view.clone())) else { return };
        self.longest_gap = self.longest_gap.max(now - then);
        for snake in view.snakes.iter().filter(|snake| snake.tick == view.header.tick) {
            if let Some(was) = before.snake(snake.id).filter(|was| was.tick == before.header.tick) {
                self.longest_move_px = self.longest_move_px.max((snake.head - was.head).as_vec2().length());
            }
        }
    }

    fn flush(&mut self) {
        let mut datagram = [0; MAX_DATAGRAM_BYTES];
        while let Some(length) = self.session.transmit(self.origin.elapsed(), &mut datagram) {
            let _ = self.socket.send(&datagram[..length]);
        }
    }
}

impl Drop for ProbeClient {
    fn drop(&mut self) {
        self.session.leave();
        self.flush();
    }
}
