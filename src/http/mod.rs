//! The dashboard, the metrics and the admin routes, on a thread of their own.
//!
//! Figures come from the run's statistics. Work that needs the room itself is queued for the tick thread.

mod admin_routes;
mod map_view;
mod player_search;
mod public_routes;
mod room_requests;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use krait_http_accept::{Lifetime, Limits, WhenFull};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::room::Room;
use crate::telemetry::RunStats;
pub(crate) use admin_routes::AdminSecrets;
use admin_routes::Reload;
use room_requests::RequestHandler;

const LIMITS: Limits = Limits {
    connections: 256,
    when_full: WhenFull::Evict,
    lifetime: Lifetime::OneRequest(Duration::from_secs(10)),
    header_bytes: Some(32 << 10),
    // Time enough to answer the drain request that caused the exit.
    stop_timeout: Duration::from_millis(250),
};

/// The tick thread's handle on the HTTP thread. Dropping it closes the port.
pub(crate) struct HttpThread {
    pub address: SocketAddr,
    handler: RequestHandler,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl HttpThread {
    pub fn open(
        address: SocketAddr,
        stats: Arc<RunStats>,
        world_px: u32,
        secrets: AdminSecrets,
        reload: Reload,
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
        let ((requests, handler), (stop, stopped)) = (room_requests::queue(), oneshot::channel());
        let admin = admin_routes::router(secrets, reload, requests.clone());
        let routes = public_routes::router(stats, requests, world_px).merge(admin);
        let work = move || runtime.block_on(krait_http_accept::serve(listener, routes, LIMITS, stopped));
        let thread = std::thread::Builder::new().name("http".into()).spawn(work)?;
        Ok(Self { address, handler, thread: Some((stop, thread)) })
    }

    /// Call it once a tick.
    pub fn serve_requests(&mut self, room: &mut Room) {
        self.handler.run(room);
    }
}

impl Drop for HttpThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
