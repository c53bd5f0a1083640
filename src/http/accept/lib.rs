//! Accepts HTTP connections, a limited number of them, and closes those that stay too long.
//!
//! `axum::serve` does neither, so a client that vanished would hold its connection for ever.
//!
//! This is a crate so that `krait-duel` can share it without building the server. It is outside krait's
//! compatibility promise, and may change in any release.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::AbortHandle;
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
    /// The oldest that has sent no request is closed to make room, or else the oldest of all.
    Evict,
    /// It first gets status 503, with JSON that names the limit.
    Explain,
}

/// How long a connection may stay open. One that is upgraded, as to a WebSocket, is its handler's to end.
#[derive(Clone, Copy, Debug)]
pub enum Lifetime {
    /// For one request and its answer, and at most this long.
    OneRequest(Duration),
    /// Until the next request's headers take longer than this to come.
    UntilSilent(Duration),
    /// The same, and at most the second time in all, so that a client that never reads goes too.
    UntilSilentOrOld(Duration, Duration),
}

/// Answers requests on `listener` until `stop` ends.
pub async fn serve(listener: TcpListener, routes: Router, limits: Limits, stop: impl Future) {
    serve_with(listener, routes, limits, stop, |stream, _| async { Some((stream, ())) }).await;
}

/// The same, but each connection first goes through `prepare`, which may refuse it or wrap it in TLS. That also gives
/// what its requests get as an extension.
pub async fn serve_with<Prepared, Stream, Extension>(
    mut listener: TcpListener,
    routes: Router,
    limits: Limits,
    stop: impl Future,
    prepare: impl Fn(TcpStream, SocketAddr) -> Prepared,
) where
    Prepared: Future<Output = Option<(Stream, Extension)>> + Send + 'static,
    Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    Extension: Clone + Send + Sync + 'static,
{
    let (http, max_time) = configure(limits);
    // Each open connection holds a receiver.
    let (stopping, mut stop) = (watch::Sender::new(()), pin!(stop));
    let mut evictable = Evictable::default();
    loop {
        let (stream, peer) = tokio::select! {
            // Unlike the socket's own `accept`, this one waits and tries again after an error.
            accepted = Listener::accept(&mut listener) => accepted,
            _ = &mut stop => break,
        };
        if let WhenFull::Evict = limits.when_full {
            evictable.make_room(limits.connections);
        } else if stopping.receiver_count() >= limits.connections {
            if let WhenFull::Explain = limits.when_full {
                explain_refusal(stream, limits.connections).ok();
            }
            continue;
        }
        // Failing to turn Nagle's algorithm off costs only time.
        stream.set_nodelay(true).ok();
        let (prepared, http, mut stopping) = (prepare(stream, peer), http.clone(), stopping.subscribe());
        let routes = TowerToHyperService::new(routes.clone());
        let has_asked = Arc::new(AtomicBool::new(false));
        let asked = has_asked.clone();
        let task = tokio::spawn(timeout(max_time, async move {
            let Some((stream, extension)) = prepared.await else { return };
            let service = service_fn(move |mut request: Request<Incoming>| {
                asked.store(true, Ordering::Relaxed);
                request.extensions_mut().insert(extension.clone());
                routes.call(request)
            });
            let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
            tokio::select! {
                _ = &mut connection => return,
                _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
            }
            connection.await.ok();
        }));
        if let WhenFull::Evict = limits.when_full {
            evictable.0.push_back((task.abort_handle(), has_asked));
        }
    }
    drop(listener);
    stopping.send_replace(());
    timeout(limits.stop_timeout, stopping.closed()).await.ok();
}

/// The open connections, oldest first, each with whether it has sent a request.
#[derive(Default)]
struct Evictable(VecDeque<(AbortHandle, Arc<AtomicBool>)>);

impl Evictable {
    fn make_room(&mut self, limit: usize) {
        self.0.retain(|(task, _)| !task.is_finished());
        if self.0.len() >= limit {
            // One in the newer half may just not have been read yet.
            let idle =
                self.0.iter().take(limit / 2).position(|(_, has_asked)| !has_asked.load(Ordering::Relaxed));
            self.0.remove(idle.unwrap_or(0)).into_iter().for_each(|(task, _)| task.abort());
        }
    }
}

/// Also gives the longest that a connection may last.
fn configure(limits: Limits) -> (http1::Builder, Duration) {
    let mut http = http1::Builder::new();
    if let Some(bytes) = limits.header_bytes {
        http.max_buf_size(bytes);
    }
    let (max_silence, max_time) = match limits.lifetime {
        Lifetime::OneRequest(max_time) => (None, max_time),
        Lifetime::UntilSilent(max_silence) => (Some(max_silence), Duration::MAX),
        Lifetime::UntilSilentOrOld(max_silence, max_time) => (Some(max_silence), max_time),
    };
    http.keep_alive(max_silence.is_some()).timer(TokioTimer::new()).header_read_timeout(max_silence);
    (http, max_time)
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
