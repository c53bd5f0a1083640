//! Opens a WebSocket or a WebTransport session as a browser would, and carries one client's datagrams over it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::sync::{Arc, Once};

use anyhow::{Context, Result};
use futures_util::{SinkExt, StreamExt};
use krait_proto::client::MAX_DATAGRAM_BYTES;
use tokio::net::TcpStream;
use tokio::sync::mpsc::Receiver;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Bytes, Message};
use tokio_tungstenite::{Connector, client_async_tls_with_config};
use web_transport_quinn::proto::ConnectRequest;
use web_transport_quinn::quinn::crypto::rustls::QuicClientConfig;
use web_transport_quinn::quinn::{ClientConfig, Endpoint, EndpointConfig, TokioRuntime, TransportConfig};
use web_transport_quinn::{ALPN, Session};

use super::trust;
use crate::plan::{Plan, Server, Transport};

/// The size of Chromium's packets, which holds our largest datagram.
const PACKET_BYTES: u16 = 1250;

pub struct Dialer {
    server: Server,
    transport: Transport,
    is_https: bool,
    tls: Arc<rustls::ClientConfig>,
    first_failure: Once,
}

impl Dialer {
    pub fn new(plan: &Plan) -> Result<Self> {
        let mut tls = trust::tls_config(plan)?;
        tls.alpn_protocols.extend((plan.transport == Transport::Webtransport).then(|| ALPN.into()));
        let tls = Arc::new(tls);
        Ok(Self {
            server: plan.server.clone(),
            transport: plan.transport,
            is_https: plan.https,
            tls,
            first_failure: Once::new(),
        })
    }

    /// Ends with the connection, or when `outbox` closes. The report counts clients that fail, and this gives one cause.
    pub async fn carry(&self, outbox: &mut Receiver<Bytes>, receive: impl Fn(Bytes)) {
        let outcome = match self.transport {
            Transport::Websocket => self.over_websocket(outbox, receive).await,
            _ => self.over_webtransport(outbox, receive).await,
        };
        if let Err(error) = outcome {
            self.first_failure
                .call_once(|| eprintln!("warning: cannot connect to {}: {error:#}", self.server.address));
        }
    }

    async fn over_websocket(&self, outbox: &mut Receiver<Bytes>, receive: impl Fn(Bytes)) -> Result<()> {
        let stream = TcpStream::connect(self.server.address).await?;
        stream.set_nodelay(true)?;
        let url = format!("{}://{}/websocket", if self.is_https { "wss" } else { "ws" }, self.server);
        let limits = WebSocketConfig::default()
            .read_buffer_size(2 * MAX_DATAGRAM_BYTES)
            .max_message_size(Some(MAX_DATAGRAM_BYTES));
        let tls = Connector::Rustls(self.tls.clone());
        let (mut socket, _) = client_async_tls_with_config(url, stream, Some(limits), Some(tls)).await?;
        loop {
            tokio::select! {
                datagram = outbox.recv() => {
                    let Some(datagram) = datagram else { break };
                    // The next read finds that it has closed.
                    _ = socket.send(Message::Binary(datagram)).await;
                }
                message = socket.next() => match message {
                    Some(Ok(Message::Binary(datagram))) => receive(datagram),
                    Some(Ok(_)) => {}
                    _ => break,
                },
            }
        }
        _ = socket.close(None).await;
        Ok(())
    }

    async fn over_webtransport(&self, outbox: &mut Receiver<Bytes>, receive: impl Fn(Bytes)) -> Result<()> {
        let address = self.server.address;
        let any: IpAddr =
            if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let mut transport = TransportConfig::default();
        transport.initial_mtu(PACKET_BYTES).min_mtu(PACKET_BYTES).mtu_discovery_config(None);
        let (mut config, mut limits) = (
            ClientConfig::new(Arc::new(QuicClientConfig::try_from(self.tls.clone())?)),
            EndpointConfig::default(),
        );
        config.transport_config(Arc::new(transport));
        limits.max_udp_payload_size(PACKET_BYTES)?;
        let endpoint = Endpoint::new(limits, None, UdpSocket::bind((any, 0))?, Arc::new(TokioRuntime))?;
        let request =
            ConnectRequest::new(format!("https://{}/webtransport", self.server).parse::<url::Url>()?);
        let host = request.url.host_str().context("the address has no host")?.trim_matches(['[', ']']);
        let session = Session::connect(endpoint.connect_with(config, address, host)?.await?, request).await?;
        let read = async {
            while let Ok(datagram) = session.read_datagram().await {
                receive(datagram);
            }
        };
        let write = async {
            while let Some(datagram) = outbox.recv().await {
                _ = session.send_datagram(datagram);
            }
        };
        tokio::select! {
            () = read => {}
            () = write => session.close(0, b""),
        }
        Ok(())
    }
}
