//! The `web` port: requests, the headers that name a page and a player, and a WebSocket's frames.

use std::net::SocketAddr;

use krait_proto::transport::MAX_DATAGRAM_BYTES;
use krait_server::Settings;
use krait_server::internals::InMemoryWeb;

use super::script::{self, Step};

// These are only labels.
const PLAYER: [u8; 4] = [192, 0, 2, 7];
const PROXY: [u8; 4] = [192, 0, 2, 1];
const HEADERS: [&str; 4] = ["host", "origin", "x-forwarded-for", "sec-websocket-protocol"];
/// The datagrams that a connection may bring at once. Whether more pass depends on the clock.
const BURST: usize = 32;

// The parts of a frame's first byte.
const LAST: u8 = 0x80;
const CONTINUATION: u8 = 0;
const BINARY: u8 = 2;
const PING: u8 = LAST | 9;
const PONG: u8 = LAST | 10;

thread_local! {
    static WEB: InMemoryWeb = {
        let mut settings = Settings::default();
        (settings.web_root, settings.browsers.trusted_proxies) = ("no-such-folder".into(), vec![PROXY.into()]);
        settings.browsers.idle_ms = 120_000;
        InMemoryWeb::new(&settings).unwrap()
    };
}

/// With a mask of zeros, so that a payload stays as it is.
fn frame(first_byte: u8, payload: &[u8]) -> Vec<u8> {
    let length = match payload.len() {
        short @ ..126 => vec![0x80 | short as u8],
        long => [&[0x80 | 126][..], &(long as u16).to_be_bytes()].concat(),
    };
    [&[first_byte], &length[..], &[0; 4], payload].concat()
}

/// The last header is the one that a proxy would add.
fn request(path: &str, headers: &[u8]) -> Vec<u8> {
    let upgrade =
        "connection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: AAAA";
    let start = format!("GET {path} HTTP/1.1\r\n{upgrade}\r\n");
    [start.as_bytes(), headers, b"x-forwarded-for: 192.0.2.7\r\n\r\n"].concat()
}

/// The binary messages in these frames, up to the first that must end the connection.
fn messages(frames: &[Step]) -> Vec<Vec<u8>> {
    let (mut messages, mut begun) = (Vec::new(), None::<Vec<u8>>);
    for &(_, first_byte, payload) in frames {
        let message = match (first_byte & !LAST, &mut begun) {
            _ if matches!(first_byte, PING | PONG) && payload.len() <= 125 => continue,
            (BINARY, None) => begun.insert(Vec::new()),
            (CONTINUATION, Some(message)) => message,
            _ => break,
        };
        message.extend(payload);
        if message.len() > MAX_DATAGRAM_BYTES {
            break;
        }
        messages.extend(begun.take_if(|_| first_byte & LAST != 0));
    }
    messages
}

/// An odd first byte comes through the proxy. `h` adds a header to the requests that follow, `u` asks for a WebSocket and
/// `c` for `/connect.json`. `f` sends a frame that starts with the argument, and `r` any bytes. Tells whether a datagram
/// reached the room.
pub fn run(input: &[u8]) -> bool {
    let Some((&setup, input)) = input.split_first() else { return false };
    let (mut headers, mut writes, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for step @ (letter, argument, bytes) in script::steps(&input[..input.len().min(u16::MAX.into())]) {
        match letter {
            b'h' => {
                headers.extend([HEADERS[usize::from(argument) % HEADERS.len()], ": "].concat().bytes());
                headers.extend(bytes.iter().filter(|byte| !b"\r\n".contains(byte)).chain(b"\r\n"));
            }
            b'u' => writes.push(request("/websocket", &headers)),
            b'c' => writes.push(request("/connect.json", &headers)),
            b'f' => writes.push(frame(argument, bytes)),
            b'r' => writes.push(bytes.to_vec()),
            _ => {}
        }
        steps.extend((steps.len() < writes.len()).then_some(step));
    }
    let peer = SocketAddr::from((if setup % 2 == 1 { PROXY } else { PLAYER }, 4000));
    let (answer, datagrams) = WEB.with(|web| (web.converse(peer, &writes).unwrap(), web.take_datagrams()));

    assert!(answer.is_empty() || answer.starts_with(b"HTTP/1."), "{}", answer.escape_ascii());
    check_policies(&answer);
    for (from, datagram) in &datagrams {
        assert!(datagram.len() <= MAX_DATAGRAM_BYTES);
        let may_be_anyone = setup % 2 == 1 && steps.iter().any(|step| step.0 == b'r');
        assert!(may_be_anyone || from.peer == (PLAYER, 4000).into(), "{from:?}");
    }
    if steps.first().is_some_and(|step| step.0 == b'u') && answer.starts_with(b"HTTP/1.1 101") {
        let frames = steps[1..].split(|step| step.0 != b'f').next().unwrap_or_default();
        let (mut expected, mut passed) =
            (messages(frames), Vec::from_iter(datagrams.iter().map(|each| each.1.clone())));
        expected.truncate(BURST);
        // What follows the frames may or may not be frames too.
        passed.truncate(if frames.len() + 1 < steps.len() { expected.len() } else { BURST });
        assert_eq!(passed, expected);
    }
    !datagrams.is_empty()
}

/// The request's host goes into the page's policy, and must not be able to add anything else to it.
fn check_policies(answer: &[u8]) {
    let answer = String::from_utf8_lossy(answer);
    let head = answer.split("\r\n\r\n").next().unwrap_or_default();
    for (_, sources) in head.lines().filter_map(|line| line.split_once("connect-src 'self'")) {
        let host = sources.strip_prefix(" https://").unwrap_or(sources);
        assert!(host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte)), "{host}");
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (upgrade, whole): (Step, Step) = ((b'u', 0, &[]), (b'f', LAST | BINARY, b"a datagram"));
    let (raw_request, raw_frame) =
        (request("/websocket", b"host: localhost\r\n"), frame(LAST | BINARY, &[7; 130]));
    let scripts: [&[Step]; 8] = [
        &[upgrade, whole, (b'f', PING, b"?"), whole, (b'f', LAST | 8, b"\x03\xe8bye"), whole],
        &[
            upgrade,
            (b'f', BINARY, b"in"),
            (b'f', PONG, b""),
            (b'f', CONTINUATION, b"three"),
            (b'f', LAST, b"parts"),
        ],
        &[
            upgrade,
            (b'f', BINARY, &[1; MAX_DATAGRAM_BYTES - 1]),
            (b'f', LAST, b"."),
            (b'f', LAST | 1, b"text"),
        ],
        &[(b'h', 0, b"arena.example:8443"), (b'h', 1, b"https://arena.example"), upgrade, whole],
        &[(b'h', 2, b"10.0.0.9, [2001:db8::1]:443, 192.0.2.1"), upgrade, whole],
        &[(b'h', 0, b"[::1]:8080"), (b'h', 1, b"http://localhost:5173"), (b'c', 0, &[]), upgrade, whole],
        &[(b'r', 0, &raw_request), (b'r', 0, &raw_frame[..3]), (b'r', 0, &raw_frame[3..])],
        &[(b'r', 0, b"GET /a/%2e%2e/index.html HTTP/1.1\r\nhost: a\r\naccept-encoding: gzip\r\n\r\n")],
    ];
    scripts
        .iter()
        .flat_map(|steps| [0, 1].map(|setup| [vec![setup], script::write(steps)].concat()))
        .collect()
}
