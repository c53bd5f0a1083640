//! Accepts HTTP connections, a limited number of them, and closes those that stay too long.
//!
//! `axum::serve` does neither, so a client that vanished would hold its connection for ever.
//!
//! This is a crate so that `krait-duel` can share it without building the server. It is outside krait's
//! compatibility promise, and may change in any release.

use std::io::{self, Write};
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

/// What clients may take of a server.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most that are open at once.
    pub connections: usize,
    /// What happens to one more.
    pub when_full: WhenFull,
    /// How long each may stay.
    pub lifetime: Lifetime,
    /// For a request's headers; at least 8 KiB. `None` is hyper's limit of about 400 KB.
    pub header_bytes: Option<usize>,
    /// How long a stop waits for answers under way, so that a stalled client cannot hold up the exit.
    pub stop_timeout: Duration,
}

/// What happens to a connection beyond [`Limits::connections`].
#[derive(Clone, Copy, Debug)]
pub enum WhenFull {
    /// It is closed at once.
    Close,
    /// It first gets status 503, with JSON that names the limit.
    Explain,
}

/// How long a connection may stay open.
#[derive(Clone, Copy, Debug)]
pub enum Lifetime {
    /// For one request and its answer, and at most this long.
    OneRequest(Duration),
    /// Until the next request's headers take longer than this to come.
    UntilSilent(Duration),
}

/// Answers requests on `listener` until `stop` ends.
pub async fn serve(mut listener: TcpListener, routes: Router, limits: Limits, stop: impl Future) {
    let mut http = http1::Builder::new();
    let max_time = match limits.lifetime {
        Lifetime::OneRequest(max_time) => {
            http.keep_alive(false);
            max_time
        }
        Lifetime::UntilSilent(max_silence) => {
            http.timer(TokioTimer::new()).header_read_timeout(max_silence);
            Duration::MAX
        }
    };
    if let Some(bytes) = limits.header_bytes {
        http.max_buf_size(bytes);
    }
    let open = GracefulShutdown::new();
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            // Unlike the socket's own `accept`, this one waits and tries again after an error.
            (stream, _) = Listener::accept(&mut listener) => stream,
            _ = &mut stop => break,
        };
        if open.count() >= limits.connections {
            if let WhenFull::Explain = limits.when_full {
                explain_refusal(stream, limits.connections).ok();
            }
            continue;
        }
        // Failing to turn Nagle's algorithm off costs only time.
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(routes.clone());
        tokio::spawn(timeout(max_time, open.watch(http.serve_connection(TokioIo::new(stream), service))));
    }
    drop(listener);
    timeout(limits.stop_timeout, open.shutdown()).await.ok();
}

/// Never waits: the reply fits in a new socket's buffer.
fn explain_refusal(stream: TcpStream, limit: usize) -> io::Result<()> {
    let body = format!(r#"{{"error":"already holding {limit} connections"}}"#);
    let headers =
        format!("content-type: application/json\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream
        .into_std()?
        .write_all(format!("HTTP/1.1 503 Service Unavailable\r\n{headers}\r\n\r\n{body}").as_bytes())
}
