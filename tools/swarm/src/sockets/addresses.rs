//! Which of a host name's addresses a run uses. It is chosen beforehand, so that the search is no part of a join's time.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use krait_proto::client::addresses::head_start;
use krait_proto::client::{DialError, MAX_DATAGRAM_BYTES};
use krait_proto::transport::{DEFAULT_TIMEOUT, Dialer};

use super::Datagrams;
use crate::plan::Plan;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The first address at which the plan's transport gets through a handshake. Each has a head start on the next.
pub fn choose_address(plan: &Plan, interrupted: &AtomicBool) -> Result<SocketAddr> {
    let addresses = &plan.server.addresses;
    if let [only] = addresses[..] {
        return Ok(only);
    }
    // The threads stop once `search` is dropped.
    let (search, (outcomes, ended)) = (Arc::new(()), mpsc::sync_channel(addresses.len()));
    for (turn, &address) in (0..).zip(addresses) {
        let wait = head_start(addresses.len(), DEFAULT_TIMEOUT) * turn;
        let (outcomes, search, mut plan) = (outcomes.clone(), Arc::downgrade(&search), plan.clone());
        plan.server.address = address;
        thread::spawn(move || {
            thread::sleep(wait);
            let outcome = shake_hands(&plan, DEFAULT_TIMEOUT - wait, || search.strong_count() > 0);
            _ = outcomes.send((address, outcome));
        });
    }
    drop(outcomes);
    let mut failures = String::new();
    loop {
        ensure!(!interrupted.load(Relaxed), "interrupted before an address of {} answered", plan.server);
        match ended.recv_timeout(POLL_INTERVAL) {
            Ok((address, Ok(()))) => return Ok(address),
            Ok((address, Err(error))) => failures += &format!("\n  {address}: {error:#}"),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(anyhow!("no address of {} can be joined:{failures}", plan.server));
            }
        }
    }
}

/// Goes as far as the server's key, and takes no seat.
fn shake_hands(plan: &Plan, timeout: Duration, is_wanted: impl Fn() -> bool) -> Result<()> {
    let (origin, mut dialer) = (Instant::now(), Dialer::new(Duration::ZERO, plan.server_key, timeout));
    ensure!(is_wanted(), DialError::NoAnswer);
    let mut sockets = super::open(1, plan)?;
    let (mut datagram, mut ready, mut inbox) = ([0; MAX_DATAGRAM_BYTES], Vec::new(), Datagrams::default());
    while dialer.server_key().is_none() {
        ensure!(is_wanted(), DialError::NoAnswer);
        if let Some(length) = dialer.poll(origin.elapsed(), &mut datagram)? {
            sockets.send(0, &datagram[..length]);
            sockets.flush();
        }
        thread::sleep(POLL_INTERVAL);
        sockets.ready(&mut ready)?;
        sockets.receive(&ready, &mut inbox);
        // The next poll gives a failure again.
        inbox.drain(|_, reply| _ = dialer.receive(origin.elapsed(), reply));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, UdpSocket};

    use krait_proto::transport::{Listener, ListenerConfig, ServerKey};
    use tokio_tungstenite::tungstenite::{self, Message};

    use super::*;
    use crate::plan::tests::plan;

    fn key(number: u8) -> ServerKey {
        ServerKey::from_bytes([number; 32])
    }

    /// It pins key 0.
    fn choose(flags: &str, addresses: &[SocketAddr]) -> Result<SocketAddr> {
        let mut plan = plan(&format!("--server-key {} {flags}", key(0).public())).unwrap();
        plan.server.addresses = addresses.to_vec();
        choose_address(&plan, &AtomicBool::new(false))
    }

    fn answer(listener: &mut Listener, from: SocketAddr, datagram: &mut [u8], mut send: impl FnMut(&[u8])) {
        listener.start_tick(Duration::ZERO);
        listener.receive(Duration::ZERO, from.into(), datagram, |_, reply| send(reply));
        while let Some(exchange) = listener.start_exchange() {
            listener.finish_exchange(Duration::ZERO, exchange.run(), |_, reply| send(reply));
        }
    }

    fn udp_room(key: ServerKey) -> SocketAddr {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let (address, mut datagram) = (socket.local_addr().unwrap(), [0; MAX_DATAGRAM_BYTES]);
        thread::spawn(move || {
            let mut listener = Listener::new(key, ListenerConfig::default());
            while let Ok((length, from)) = socket.recv_from(&mut datagram) {
                answer(&mut listener, from, &mut datagram[..length], |reply| _ = socket.send_to(reply, from));
            }
        });
        address
    }

    fn websocket_room(key: ServerKey) -> SocketAddr {
        let door = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = door.local_addr().unwrap();
        thread::spawn(move || {
            let (mut listener, (stream, from)) =
                (Listener::new(key, ListenerConfig::default()), door.accept().unwrap());
            let mut socket = tungstenite::accept(stream).unwrap();
            while let Ok(Message::Binary(datagram)) = socket.read() {
                answer(&mut listener, from, &mut datagram.to_vec(), |reply| _ = socket.send(reply.into()));
            }
        });
        address
    }

    #[test]
    fn a_silent_address_and_a_room_with_another_key_are_passed_over() {
        let (silent, ours) = (UdpSocket::bind("127.0.0.1:0").unwrap(), udp_room(key(0)));
        assert_eq!(choose("", &[silent.local_addr().unwrap(), udp_room(key(1)), ours]).unwrap(), ours);
    }

    #[test]
    fn a_door_that_accepts_and_says_nothing_is_passed_over() {
        let (silent, ours) = (TcpListener::bind("127.0.0.1:0").unwrap(), websocket_room(key(0)));
        assert_eq!(choose("--transport websocket", &[silent.local_addr().unwrap(), ours]).unwrap(), ours);
    }

    #[test]
    fn when_all_fail_each_cause_is_given() {
        let addresses = [1, 2].map(|number| udp_room(key(number)));
        let error = choose("", &addresses).unwrap_err().to_string();
        for address in addresses {
            assert!(error.contains(&format!("{address}: the server's key is")), "{error}");
        }
    }
}
