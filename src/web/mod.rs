//! The page, and browsers' connections over WebTransport and WebSocket, on a thread of their own.
//!
//! Both carry the sealed datagrams that UDP does, and this module never opens one. So tokens, bans and resuming are the
//! room's business as ever. It serves the public, and shares no route with the `http` module.

mod admission;
mod certificates;
mod connections;
mod discovery;
mod files;
mod forwarded;
mod in_memory;
mod origins;
mod self_signed;
mod tcp;
mod websocket;
mod webtransport;

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use socket2::{Domain, Socket, Type};
use tokio::sync::{Notify, oneshot};

use crate::server::relay::{Relay, WebRefusal};
use crate::server::socket::open_udp;
use crate::settings::{BrowserSettings, Settings};
use admission::Admission;
pub(crate) use certificates::Certificates;
use connections::Connections;
pub use in_memory::InMemoryWeb;

/// Connections beyond one for each seat: pages that are loading, and players who are turned away.
const SPARE_CONNECTIONS: usize = 1024;
/// What the relay holds for each: several ticks' worth, in case either side is held up.
const DATAGRAMS_PER_CONNECTION: usize = 4;
/// Files that the rest of the server may have open, the dashboard's connections among them.
const OTHER_FILES: usize = 512;
/// Those that read the page's files. A flood of requests must leave the cores to the tick.
const FILE_THREADS: usize = 1;
/// With port 0, how often to pick again because the TCP port's twin on UDP is taken.
const PORT_TRIES: usize = 16;
/// For the room's goodbyes to leave, before the connections close.
const GOODBYE_TIME: Duration = Duration::from_millis(100);

/// What all of the thread's tasks share.
struct Shared {
    settings: BrowserSettings,
    /// With the real port.
    address: SocketAddr,
    idle_time: Duration,
    relay: Arc<Relay>,
    admission: Arc<Admission>,
    connections: Connections,
    certificates: Arc<Certificates>,
}

impl Shared {
    fn new(
        address: SocketAddr,
        most_connections: usize,
        settings: &Settings,
        relay: Arc<Relay>,
        certificates: Certificates,
    ) -> Arc<Self> {
        Arc::new(Self {
            settings: settings.browsers.clone(),
            address,
            idle_time: Duration::from_millis(settings.browsers.idle_ms.into()),
            admission: Arc::new(Admission::new(most_connections, settings)),
            connections: Connections::new(relay.clone()),
            relay,
            certificates: Arc::new(certificates),
        })
    }

    fn count(&self, refusal: WebRefusal) {
        self.relay.counts().refusals[refusal as usize] += 1;
    }
}

/// Changes what can change while the thread runs.
pub(crate) struct WebControl(Arc<Shared>);

impl WebControl {
    pub fn reconfigure(&self, settings: &Settings, certificates: &Certificates) -> io::Result<()> {
        let most = connection_limit(settings)?;
        self.0.admission.set_limits(most, settings);
        self.0.relay.set_limit(DATAGRAMS_PER_CONNECTION * most);
        self.0.certificates.replace(certificates);
        Ok(())
    }
}

/// The tick thread's handle on this one. Dropping it closes the ports.
pub(crate) struct WebThread {
    pub address: SocketAddr,
    pub relay: Arc<Relay>,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl WebThread {
    pub fn open(
        address: SocketAddr,
        settings: &Settings,
        certificates: Certificates,
    ) -> io::Result<(Self, WebControl)> {
        let (tcp, udp) = bind(address, settings.browsers.webtransport).map_err(|error| {
            let advice = "`--web` needs a free port on both TCP and UDP";
            io::Error::new(error.kind(), format!("cannot take browsers on {address}: {error}; {advice}"))
        })?;
        let (address, most) = (tcp.local_addr()?, connection_limit(settings)?);
        let woken = Arc::new(Notify::new());
        let waker = woken.clone();
        let relay = Arc::new(Relay::new(DATAGRAMS_PER_CONNECTION * most, move || waker.notify_one()));
        let shared = Shared::new(address, most, settings, relay.clone(), certificates);
        let routes = routes(&shared, settings);

        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(FILE_THREADS)
            .enable_all()
            .build()?;
        let context = runtime.enter();
        let listener = tokio::net::TcpListener::from_std(tcp)?;
        if let Some(udp) = udp {
            tokio::spawn(webtransport::count_drops(udp.try_clone()?.into(), shared.clone()));
            tokio::spawn(webtransport::serve(webtransport::listen(udp, &shared)?, shared.clone()));
        }
        tokio::spawn(shared.certificates.clone().keep_fresh());
        let sender = shared.clone();
        tokio::spawn(async move { sender.connections.send_when(&woken).await });
        drop(context);

        let ((stop, stopped), control) = (oneshot::channel(), WebControl(shared.clone()));
        let work = move || {
            runtime.block_on(async {
                tcp::serve(listener, routes, &shared, stopped).await;
                tokio::time::sleep(GOODBYE_TIME).await;
            })
        };
        let thread = std::thread::Builder::new().name("web".into()).spawn(work)?;
        Ok((Self { address, relay, thread: Some((stop, thread)) }, control))
    }
}

impl Drop for WebThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn routes(shared: &Arc<Shared>, settings: &Settings) -> Router {
    files::router(&settings.web_root)
        .route("/connect.json", get(discovery::describe))
        .route("/websocket", get(websocket::upgrade))
        .layer(from_fn_with_state(shared.clone(), discovery::add_policy))
        .with_state(shared.clone())
}

/// The most connections at once. Each may need a file for its socket, and another for what it downloads.
fn connection_limit(settings: &Settings) -> io::Result<usize> {
    let wanted = (settings.max_players + settings.max_spectators) as usize + SPARE_CONNECTIONS;
    let files = 2 * wanted + OTHER_FILES;
    let allowed = rlimit::increase_nofile_limit(files as u64)? as usize;
    if allowed >= files {
        return Ok(wanted);
    }
    let most = (allowed.saturating_sub(OTHER_FILES) / 2).max(1);
    tracing::warn!(
        "only {most} browsers can connect: the seats need {files} open files, and the hard limit is {allowed}"
    );
    Ok(most)
}

fn bind(address: SocketAddr, with_udp: bool) -> io::Result<(TcpListener, Option<UdpSocket>)> {
    let mut tries_left = if address.port() == 0 { PORT_TRIES } else { 0 };
    loop {
        let tcp = listen(address)?;
        match with_udp.then(|| open_udp(tcp.local_addr()?)).transpose() {
            Err(error) if error.kind() == ErrorKind::AddrInUse && tries_left > 0 => tries_left -= 1,
            udp => return Ok((tcp, udp?.map(UdpSocket::from))),
        }
    }
}

/// As with the game's own port, `[::]` takes IPv4 as well.
fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // Lets a restart take the port at once. On Windows it would let another program take it.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(SPARE_CONNECTIONS as i32)?;
    Ok(socket.into())
}
