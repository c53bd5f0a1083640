//! The dashboard, the metrics and the admin routes, on a thread of their own.
//!
//! Figures come from the chronicle. What needs the room itself goes to the tick as an errand.

mod admin;
mod errands;
mod routes;
mod survey;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use crate::room::Room;
use crate::telemetry::Chronicle;
use admin::AdminSecret;
use errands::Runner;

/// Each carries one request. Beyond this many, new ones are closed at once.
const MAX_CONNECTIONS: u32 = 256;
const MAX_CONNECTION_TIME: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 32 << 10;
/// For answers under way at the exit, such as the one to the drain that caused it.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// The tick's end of the HTTP thread. Dropping it closes the port.
pub(crate) struct Http {
    pub address: SocketAddr,
    runner: Runner,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Http {
    pub fn open(
        address: SocketAddr,
        chronicle: Arc<Chronicle>,
        secret: Option<AdminSecret>,
    ) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = std::net::TcpListener::bind(address).map_err(|error| {
            let advice = "choose another address with `--http`, or `--http off`";
            io::Error::new(error.kind(), format!("cannot serve HTTP on {address}: {error}; {advice}"))
        })?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let ((errands, runner), (stop, stopped)) = (errands::queue(), oneshot::channel());
        let admin = secret.map(|secret| admin::routes(secret, errands.clone())).unwrap_or_default();
        let routes = routes::public(chronicle, errands).merge(admin);
        let work = move || runtime.block_on(serve(listener, routes, stopped));
        let thread = std::thread::Builder::new().name("http".into()).spawn(work)?;
        Ok(Self { address, runner, thread: Some((stop, thread)) })
    }

    /// Call it once a tick.
    pub fn run_errands(&mut self, room: &mut Room) {
        self.runner.run(room);
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn serve(listener: TcpListener, routes: Router, mut stopped: oneshot::Receiver<()>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = &mut stopped => break,
        };
        let Ok((stream, _)) = accepted else {
            // Out of file descriptors, most likely: trying again at once would spin.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else { continue };
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            let _ = timeout(MAX_CONNECTION_TIME, connection).await;
            drop(place);
        });
    }
    let _ = timeout(LAST_WORDS, places.acquire_many(MAX_CONNECTIONS)).await;
}
