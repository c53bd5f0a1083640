//! Accepts TCP connections, within the limits, and wraps them in TLS where the operator has given a certificate.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use krait_http_accept::{Lifetime, Limits, WhenFull, serve_with};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::Shared;
use super::admission::Permit;
use crate::server::relay::WebRefusal;

/// Time enough to load the page at 20 kbit/s.
const MAX_HTTP_TIME: Duration = Duration::from_secs(120);
const MAX_HEADER_BYTES: usize = 32 << 10;
/// What the kernel may hold that it has not yet sent. More would be snapshots that are stale on arrival.
#[cfg(target_os = "linux")]
const MAX_UNSENT_BYTES: u32 = 4096;

/// The other end of a request's connection. The connection counts for as long as a copy of this lasts.
#[derive(Clone)]
pub(super) struct TcpPeer {
    pub address: SocketAddr,
    _permit: Arc<Permit>,
}

impl TcpPeer {
    pub fn admit(address: SocketAddr, shared: &Shared) -> Result<Self, WebRefusal> {
        Ok(Self { address, _permit: Arc::new(shared.admission.connection(address)?) })
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub(super) async fn serve(listener: TcpListener, routes: Router, shared: &Arc<Shared>, stop: impl Future) {
    let limits = Limits {
        // `Admission` counts them, since it must count upgraded ones and QUIC's too.
        connections: usize::MAX,
        when_full: WhenFull::Close,
        lifetime: Lifetime::UntilSilentOrOld(shared.idle_time, MAX_HTTP_TIME),
        header_bytes: Some(MAX_HEADER_BYTES),
        stop_timeout: Duration::ZERO,
    };
    let is_https = shared.certificates.hash().is_none();
    let tls = is_https.then(|| TlsAcceptor::from(Arc::new(shared.certificates.tls_config(b"http/1.1"))));
    serve_with(listener, routes, limits, stop, |stream, address| {
        let (shared, tls) = (shared.clone(), tls.clone());
        async move { prepare(stream, address, tls, &shared).await.map_err(|refusal| shared.count(refusal)).ok() }
    })
    .await;
}

async fn prepare(
    stream: TcpStream,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    shared: &Shared,
) -> Result<(Box<dyn Stream>, TcpPeer), WebRefusal> {
    let peer = TcpPeer::admit(address, shared)?;
    // Without it, a slow reader's snapshots are only older.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(MAX_UNSENT_BYTES);
    let Some(tls) = tls else { return Ok((Box::new(stream), peer)) };
    let _handshake = shared.admission.handshake(address)?;
    match timeout(shared.idle_time, tls.accept(stream)).await {
        Ok(Ok(stream)) => Ok((Box::new(stream), peer)),
        _ => Err(WebRefusal::BadHandshake),
    }
}
