//! Junk and handshakes at a fixed rate. `docs/protocol.md` gives the offsets used here.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use krait_proto::transport::{DEFAULT_TIMEOUT, Dialer, MAX_DATAGRAM_BYTES};

const RETRY: u8 = 0x81;
const RETRY_BYTES: usize = 36;
/// The newest Hellos with cookies, kept to send again. So few are replaced long before their cookies expire.
const MAX_COOKIE_HELLOS: usize = 4096;

#[derive(Debug, Default)]
pub struct FloodTotals {
    pub datagrams: u64,
    pub with_cookies: u64,
    pub elapsed: Duration,
}

/// Of every 8 datagrams, 4 are junk, 1 asks for a cookie and 3 return one, each with a key of its own.
pub fn send(source: Ipv4Addr, server: SocketAddr, per_s: u32, time: Duration) -> Result<FloodTotals> {
    ensure!(server.ip().is_loopback(), "the flood stays on loopback");
    let socket = UdpSocket::bind((source, 0)).with_context(|| format!("cannot send from {source}"))?;
    socket.connect(server)?;
    socket.set_nonblocking(true)?;
    let mut buffer = [0; MAX_DATAGRAM_BYTES];
    let length = Dialer::new(Duration::ZERO, None, DEFAULT_TIMEOUT).poll(Duration::ZERO, &mut buffer)?;
    let template = buffer[..length.context("a dialer starts with a Hello")?].to_vec();
    // Each key is 8 bytes repeated. A Retry echoes those 8, so its Hello can be rebuilt without keeping any state.
    let hello =
        |echo: &[u8], cookie: &[u8]| [&template[..8], &echo.repeat(4), cookie, &template[60..]].concat();

    let (mut cookie_hellos, mut totals, start) = (VecDeque::new(), FloodTotals::default(), Instant::now());
    let junk: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(1 << 16).collect();
    while totals.elapsed < time {
        while let Ok(length) = socket.recv(&mut buffer) {
            if length == RETRY_BYTES && buffer[0] == RETRY {
                cookie_hellos.push_front(hello(&buffer[8..16], &buffer[16..RETRY_BYTES]));
                cookie_hellos.truncate(MAX_COOKIE_HELLOS);
            }
        }
        let due = (totals.elapsed.as_secs_f64() * f64::from(per_s)) as u64;
        // In bounded steps, so that a sender that falls behind still reads its cookies and stops on time.
        for turn in (totals.datagrams..due).take(1000) {
            let has_cookie = turn % 8 >= 5 && !cookie_hellos.is_empty();
            let sent = match turn % 8 {
                0..4 => socket.send(&junk[fastrand::usize(..60_000)..][..fastrand::usize(..1400)]),
                _ if has_cookie => socket.send(&cookie_hellos[fastrand::usize(..cookie_hellos.len())]),
                _ => socket.send(&hello(&fastrand::u64(..).to_be_bytes(), &[0; 20])),
            };
            totals.datagrams += u64::from(sent.is_ok());
            totals.with_cookies += u64::from(sent.is_ok() && has_cookie);
        }
        thread::sleep(Duration::from_micros(500));
        totals.elapsed = start.elapsed();
    }
    Ok(totals)
}
