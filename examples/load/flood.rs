//! Junk and handshakes at a fixed rate. `docs/protocol.md` gives the offsets used here.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use krait_proto::transport::{DEFAULT_TIMEOUT, Dialer, MAX_DATAGRAM_BYTES};

const RETRY: u8 = 0x81;
const RETRY_BYTES: usize = 36;
/// Hellos with cookies that are kept to send again: well under a cookie's lifetime of them.
const MAX_ARMED: usize = 4096;

#[derive(Debug, Default)]
pub struct Poured {
    pub datagrams: u64,
    pub with_cookies: u64,
    pub elapsed: Duration,
}

/// Of every 8 datagrams, 4 are junk, 1 asks for a cookie and 3 return one, each with a key of its own.
pub fn pour(source: Ipv4Addr, server: SocketAddr, per_s: u32, time: Duration) -> Result<Poured> {
    ensure!(server.ip().is_loopback(), "the flood stays on loopback");
    let socket = UdpSocket::bind((source, 0)).with_context(|| format!("cannot send from {source}"))?;
    socket.connect(server)?;
    socket.set_nonblocking(true)?;
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    let length = Dialer::new(Duration::ZERO, None, DEFAULT_TIMEOUT).poll(Duration::ZERO, &mut buffer)?;
    let template = buffer[..length.context("a dialer starts with a Hello")?].to_vec();
    // The key is its echo four times over, so a Retry is all that is needed to rebuild the Hello.
    let hello =
        |echo: &[u8], cookie: &[u8]| [&template[..8], &echo.repeat(4), cookie, &template[60..]].concat();

    let (mut armed, mut poured, start) = (VecDeque::new(), Poured::default(), Instant::now());
    let junk: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(1 << 16).collect();
    while poured.elapsed < time {
        while let Ok(length) = socket.recv(&mut buffer) {
            if length == RETRY_BYTES && buffer[0] == RETRY {
                armed.push_front(hello(&buffer[8..16], &buffer[16..RETRY_BYTES]));
                armed.truncate(MAX_ARMED);
            }
        }
        let due = (poured.elapsed.as_secs_f64() * f64::from(per_s)) as u64;
        // In bounded steps, so that a sender that falls behind still reads its cookies and stops on time.
        for turn in (poured.datagrams..due).take(1000) {
            let has_cookie = turn % 8 >= 5 && !armed.is_empty();
            let sent = match turn % 8 {
                0..4 => socket.send(&junk[fastrand::usize(..60_000)..][..fastrand::usize(..1400)]),
                _ if has_cookie => socket.send(&armed[fastrand::usize(..armed.len())]),
                _ => socket.send(&hello(&fastrand::u64(..).to_be_bytes(), &[0; 20])),
            };
            poured.datagrams += u64::from(sent.is_ok());
            poured.with_cookies += u64::from(sent.is_ok() && has_cookie);
        }
        thread::sleep(Duration::from_micros(500));
        poured.elapsed = start.elapsed();
    }
    Ok(poured)
}
