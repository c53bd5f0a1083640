//! A datagram in each datagram of a WebTransport session.

use std::io;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route, Transport};
use tokio::time::timeout;
use web_transport_quinn::quinn::crypto::rustls::QuicServerConfig;
use web_transport_quinn::quinn::{
    Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime, TransportConfig,
};
use web_transport_quinn::{ALPN, Request, Session};

use super::connections::Read;
use super::{Shared, origins};
use crate::server::relay::WebRefusal;
use crate::server::socket::kernel_drops;

/// QUIC assumes only 1,200 B, which leaves no room for its header on our largest datagram. Chromium's own packets have
/// this size from the first, so a path that carries QUIC at all carries it.
const PACKET_BYTES: u16 = 1250;
/// What waits for a slow link, or for this thread. One more datagram pushes the oldest out.
const SEND_BUFFER_BYTES: usize = 4 * MAX_DATAGRAM_BYTES;
const RECEIVE_BUFFER_BYTES: usize = 16 * MAX_DATAGRAM_BYTES;
/// Streams carry only HTTP/3's settings and the one request.
const MAX_STREAMS: u32 = 8;
const STREAM_WINDOW_BYTES: u32 = 32 << 10;
/// First packets that wait to be looked at, and the bytes that may follow each meanwhile.
const MAX_INCOMING: usize = 4096;
const INCOMING_BUFFER_BYTES: u64 = 8 << 10;
/// QUIC remembers a closed connection for a while, and the peer can make that most of a minute. It counts against its
/// address for this long, so that one address cannot fill the endpoint with them.
const CLOSED_COUNTS_FOR: Duration = Duration::from_secs(2);

pub(super) fn listen(socket: UdpSocket, shared: &Shared) -> io::Result<Endpoint> {
    let mut transport = TransportConfig::default();
    transport
        .initial_mtu(PACKET_BYTES)
        .min_mtu(PACKET_BYTES)
        .mtu_discovery_config(None)
        .datagram_send_buffer_size(SEND_BUFFER_BYTES)
        .datagram_receive_buffer_size(Some(RECEIVE_BUFFER_BYTES))
        .max_concurrent_bidi_streams(MAX_STREAMS.into())
        .max_concurrent_uni_streams(MAX_STREAMS.into())
        .receive_window(STREAM_WINDOW_BYTES.into())
        .max_idle_timeout((2 * shared.idle_time).try_into().ok());
    let tls = QuicServerConfig::try_from(shared.certificates.tls_config(ALPN.as_bytes()))
        .map_err(io::Error::other)?;
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config
        .transport_config(Arc::new(transport))
        .max_incoming(MAX_INCOMING)
        .incoming_buffer_size(INCOMING_BUFFER_BYTES);
    Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))
}

/// Beside the most open connections, the endpoint may remember as many closed ones.
pub(super) async fn serve(endpoint: Endpoint, shared: Arc<Shared>) {
    while let Some(incoming) = endpoint.accept().await {
        // It costs a round trip, and keeps a forged address from using up a real player's share.
        if !incoming.remote_address_validated() {
            _ = incoming.retry();
            continue;
        }
        let has_room = endpoint.open_connections() < 2 * shared.admission.most_connections();
        let permit = if has_room {
            shared.admission.connection(incoming.remote_address())
        } else {
            Err(WebRefusal::Full)
        };
        // Dropping `incoming` refuses it.
        let Ok(permit) = permit.inspect_err(|&refusal| shared.count(refusal)) else { continue };
        let shared = shared.clone();
        tokio::spawn(async move {
            carry(incoming, &shared).await.unwrap_or_else(|refusal| shared.count(refusal));
            tokio::time::sleep(CLOSED_COUNTS_FOR).await;
            drop(permit);
        });
    }
}

/// Keeps the count of what the kernel has dropped up to date.
pub(super) async fn count_drops(socket: socket2::Socket, shared: Arc<Shared>) {
    loop {
        shared.relay.counts().kernel_drops = kernel_drops(&socket);
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

async fn carry(incoming: Incoming, shared: &Shared) -> Result<(), WebRefusal> {
    // A session counts against this address wherever QUIC moves it later, as one on UDP does.
    let peer = incoming.remote_address();
    let handshake = shared.admission.handshake(peer)?;
    let session = timeout(shared.idle_time, shake_hands(incoming, shared)).await;
    let session = Arc::new(session.unwrap_or(Err(WebRefusal::BadHandshake))?);
    drop(handshake);

    let (route, sender) = (Route { transport: Transport::WebTransport, peer, local: None }, session.clone());
    // It fails once the session has closed, which the next read finds too.
    let send = Box::new(move |datagram: &[u8]| _ = sender.send_datagram(Bytes::copy_from_slice(datagram)));
    if let Some(mut connection) = shared.connections.open(route, shared.idle_time, send) {
        let read = async || session.read_datagram().await.map_or(Read::Closed, Read::Datagram);
        while connection.take(read()).await {}
    }
    session.close(0, b"");
    Ok(())
}

async fn shake_hands(incoming: Incoming, shared: &Shared) -> Result<Session, WebRefusal> {
    let connection = incoming.await.map_err(|_| WebRefusal::BadHandshake)?;
    let request = Request::accept(connection).await.map_err(|_| WebRefusal::BadHandshake)?;
    let origin = request.headers.get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
    let (status, refusal) = if request.url.path() != "/webtransport" {
        (StatusCode::NOT_FOUND, WebRefusal::BadHandshake)
    } else if !origins::is_allowed(origin, request.url.authority(), &shared.settings.allowed_origins) {
        (StatusCode::FORBIDDEN, WebRefusal::Origin)
    } else {
        return request.ok().await.map_err(|_| WebRefusal::BadHandshake);
    };
    _ = request.reject(status).await;
    Err(refusal)
}
