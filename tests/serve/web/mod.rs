//! `--web`, with real sockets. `.ci/checks/web` does the rest in a real browser.

mod files;
mod limits;
mod players;
mod tls;

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use krait_proto::client::{Event, MAX_DATAGRAM_BYTES, Options, Session};
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use crate::harness::{Folder, Krait, PATIENCE, eventually};

const SECRET: &str = "0123456789abcdef";

/// An empty room that takes browsers, with these settings.
fn serve(settings: &str) -> (Folder, Krait) {
    let folder = Folder::with(&[("room.toml", settings), ("secret", SECRET)]);
    let krait = folder
        .serve("--config room.toml --bots 0 --web 127.0.0.1:0 --web-root page --admin-secret-file secret");
    (folder, krait)
}

fn connect(krait: &Krait) -> TcpStream {
    let stream = TcpStream::connect(&krait.web).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// The whole answer, with the path sent exactly as written.
fn fetch(krait: &Krait, method_and_path: &str, headers: &str) -> String {
    let (mut stream, mut answer) = (connect(krait), String::new());
    let host = if headers.contains("host:") { String::new() } else { format!("host: {}\r\n", krait.web) };
    write!(stream, "{method_and_path} HTTP/1.1\r\n{host}connection: close\r\n{headers}\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

/// Gives the status of a refusal, or 0 if the connection was just closed.
fn websocket(krait: &Krait, headers: &[(&'static str, &str)]) -> Result<WebSocket<TcpStream>, u16> {
    let mut request = format!("ws://{}/websocket", krait.web).into_client_request().unwrap();
    headers.iter().for_each(|&(name, value)| _ = request.headers_mut().insert(name, value.parse().unwrap()));
    tungstenite::client(request, connect(krait)).map(|(socket, _)| socket).map_err(|error| match error {
        HandshakeError::Failure(tungstenite::Error::Http(response)) => response.status().as_u16(),
        _ => 0,
    })
}

fn await_metric(krait: &Krait, line: &str) {
    eventually(line, || krait.get("/metrics").1.lines().any(|each| each == line).then_some(()));
}

fn await_refusal(krait: &Krait, reason: &str, count: u32) {
    await_metric(krait, &format!("krait_web_refusals_total{{reason=\"{reason}\"}} {count}"));
}

/// A player on a WebSocket.
struct Browser {
    socket: WebSocket<TcpStream>,
    session: Session,
    origin: Instant,
}

impl Browser {
    fn dial(socket: WebSocket<TcpStream>, name: &str) -> Self {
        let (origin, mut options) = (Instant::now(), Options::named(name.parse().unwrap()));
        options.verify = true;
        Self { socket, session: Session::new(options, origin.elapsed()), origin }
    }

    fn update(&mut self) {
        self.socket.get_ref().set_nonblocking(true).unwrap();
        while let Ok(Message::Binary(datagram)) = self.socket.read() {
            self.session.receive(self.origin.elapsed(), &mut datagram.to_vec());
        }
        let mut datagram = [0; MAX_DATAGRAM_BYTES];
        while let Some(length) = self.session.transmit(self.origin.elapsed(), &mut datagram) {
            _ = self.socket.send(datagram[..length].into());
        }
    }

    fn hear(&mut self, is_it: impl Fn(&Event) -> bool) -> Event {
        eventually("an event", || {
            self.update();
            std::iter::from_fn(|| self.session.next_event()).find(&is_it)
        })
    }

    fn join(socket: WebSocket<TcpStream>, name: &str) -> Self {
        let mut browser = Self::dial(socket, name);
        browser.hear(|event| matches!(event, Event::Spawned(_)));
        browser
    }
}

fn await_close(stream: &mut TcpStream) {
    if let Err(error) = stream.read_to_end(&mut Vec::new()) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
}
