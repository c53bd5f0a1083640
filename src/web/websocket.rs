//! A datagram in each binary message of a WebSocket.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use futures_util::{Sink, SinkExt, StreamExt};
use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route, Transport};
use tokio::sync::broadcast::{self, error::RecvError};

use super::admission::Permit;
use super::connections::Read;
use super::tcp::TcpPeer;
use super::{Shared, discovery, forwarded};
use crate::server::relay::{Relay, WebRefusal};

/// Datagrams that wait for a slow reader. One more pushes the oldest out.
const MAX_WAITING: usize = 4;
/// The library's own default is 128 KiB, for each connection.
const BUFFER_BYTES: usize = 2 * MAX_DATAGRAM_BYTES;

pub(super) async fn upgrade(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<TcpPeer>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, (StatusCode, &'static str)> {
    discovery::check_origin(&headers, &shared)?;
    let (player, permit) = identify(peer.address, &headers, &shared).map_err(|refusal| {
        shared.count(refusal);
        match refusal {
            WebRefusal::NoForwardedAddress => {
                (StatusCode::BAD_REQUEST, "the proxy must send X-Forwarded-For")
            }
            _ => (StatusCode::TOO_MANY_REQUESTS, "too many connections from this address"),
        }
    })?;
    let route = Route { transport: Transport::WebSocket, peer: player, local: None };
    let upgrade = upgrade.max_message_size(MAX_DATAGRAM_BYTES).max_frame_size(MAX_DATAGRAM_BYTES);
    let upgrade =
        upgrade.read_buffer_size(BUFFER_BYTES).write_buffer_size(0).max_write_buffer_size(BUFFER_BYTES);
    Ok(upgrade.on_upgrade(move |socket| async move {
        carry(socket, route, &shared).await;
        drop((peer, permit));
    }))
}

/// Behind a proxy, the player gets the port of the proxy's connection, which tells their connections apart.
fn identify(
    peer: SocketAddr,
    headers: &HeaderMap,
    shared: &Shared,
) -> Result<(SocketAddr, Option<Permit>), WebRefusal> {
    let proxies = &shared.settings.trusted_proxies;
    if !forwarded::is_proxy(peer.ip(), proxies) {
        return Ok((peer, None));
    }
    let player =
        (forwarded::player_address(headers, proxies).ok_or(WebRefusal::NoForwardedAddress)?, peer.port())
            .into();
    Ok((player, Some(shared.admission.forwarded_connection(player)?)))
}

async fn carry(socket: WebSocket, route: Route, shared: &Shared) {
    let ((writer, mut reader), (queue, waiting)) = (socket.split(), broadcast::channel(MAX_WAITING));
    let send = Box::new(move |datagram: &[u8]| _ = queue.send(Bytes::copy_from_slice(datagram)));
    let Some(mut connection) = shared.connections.open(route, shared.idle_time, send) else { return };
    let read = async { while connection.take(async { classify(reader.next().await) }).await {} };
    tokio::select! {
        () = read => {}
        () = write(writer, waiting, &shared.relay) => {}
    }
}

fn classify(message: Option<Result<Message, axum::Error>>) -> Read<Bytes> {
    use tungstenite::error::{Error, ProtocolError};
    match message {
        Some(Ok(Message::Binary(bytes))) => Read::Datagram(bytes),
        // The next read answers a close, and then ends.
        Some(Ok(Message::Ping(_) | Message::Pong(_) | Message::Close(_))) => Read::Control,
        Some(Ok(Message::Text(_))) => Read::Bad,
        Some(Err(error)) => match error.into_inner().downcast_ref() {
            Some(Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => Read::Closed,
            Some(Error::Capacity(_) | Error::Protocol(_) | Error::Utf8(_)) => Read::Bad,
            _ => Read::Closed,
        },
        None => Read::Closed,
    }
}

async fn write(
    mut writer: impl Sink<Message> + Unpin,
    mut waiting: broadcast::Receiver<Bytes>,
    relay: &Relay,
) {
    loop {
        match waiting.recv().await {
            Ok(datagram) => {
                if writer.send(Message::Binary(datagram)).await.is_err() {
                    return;
                }
            }
            Err(RecvError::Lagged(lost)) => relay.counts().dropped += lost,
            Err(RecvError::Closed) => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::sink;
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_slow_reader_loses_the_oldest_datagrams() {
        let (relay, (queue, waiting)) = (Relay::new(1, || {}), broadcast::channel(MAX_WAITING));
        let (link, mut reader) = mpsc::channel(1);
        let link = sink::unfold(link, |link, message| async { link.send(message).await.map(|()| link) });
        let room = async {
            for number in 0..100 {
                queue.send(Bytes::from(vec![number])).unwrap();
                tokio::task::yield_now().await;
            }
            drop(queue);
            let mut read = Vec::new();
            while let Some(Message::Binary(datagram)) = reader.recv().await {
                read.push(datagram[0]);
            }
            read
        };
        let ((), read) = tokio::join!(write(Box::pin(link), waiting, &relay), room);
        assert_eq!((read, relay.counts().dropped), (vec![0, 1, 96, 97, 98, 99], 94));
    }
}
