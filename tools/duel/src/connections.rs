//! Accepts HTTP connections, a limited number of them, and closes those that fall silent.
//!
//! `axum::serve` does neither, so an engine that vanished mid-game would hold its connection for ever.

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use std::io::Write;
use std::pin::pin;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};

/// A game needs one. This stays below the usual limit of 1,024 open files.
const MAX_CONNECTIONS: usize = 512;
/// The wait for a request's headers, on a new connection or one kept alive.
const MAX_SILENCE: Duration = Duration::from_secs(30);
/// On stopping, moves under way get answered, but a stalled client cannot hold up the exit.
const GRACE: Duration = Duration::from_secs(1);

pub async fn serve(mut listener: TcpListener, routes: Router, stop: impl Future<Output = ()>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(MAX_SILENCE);
    let open = GracefulShutdown::new();
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            // Unlike the socket's own `accept`, this one retries after an error.
            (stream, _) = Listener::accept(&mut listener) => stream,
            () = &mut stop => break,
        };
        if open.count() >= MAX_CONNECTIONS {
            refuse(stream).ok();
            continue;
        }
        // Failing to turn Nagle's algorithm off costs only time.
        stream.set_nodelay(true).ok();
        let service = TowerToHyperService::new(routes.clone());
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    tokio::time::timeout(GRACE, open.shutdown()).await.ok();
}

/// Never waits: the reply fits in a new socket's buffer.
fn refuse(stream: TcpStream) -> std::io::Result<()> {
    let body = format!(r#"{{"error":"already holding {MAX_CONNECTIONS} connections"}}"#);
    let headers =
        format!("content-type: application/json\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream
        .into_std()?
        .write_all(format!("HTTP/1.1 503 Service Unavailable\r\n{headers}\r\n\r\n{body}").as_bytes())
}
