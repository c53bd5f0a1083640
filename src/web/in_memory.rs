//! The routes for browsers with no socket or thread of their own: for tests and fuzzing.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::serve::Listener;
use axum::{Extension, Router};
use futures_util::FutureExt;
use krait_proto::transport::Route;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::tcp::TcpPeer;
use super::{Certificates, Shared, routes};
use crate::server::relay::Relay;
use crate::settings::{Settings, SettingsError};

/// What each direction of the connection holds. A write beyond it is cut short.
const PIPE_BYTES: usize = 1 << 20;
const MAX_DATAGRAMS: usize = 1024;
/// Turns that the server's tasks get after each write: enough for all that needs no file.
const TURNS: usize = 16;

/// It takes one connection at a time, as the `web` port does without TLS.
pub struct InMemoryWeb {
    shared: Arc<Shared>,
    routes: Router,
}

/// Gives its connection once.
struct OneConnection(Option<DuplexStream>);

impl Listener for OneConnection {
    type Io = DuplexStream;
    type Addr = ();

    async fn accept(&mut self) -> (DuplexStream, ()) {
        match self.0.take() {
            Some(stream) => (stream, ()),
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}

impl InMemoryWeb {
    /// `settings` must have passed their check.
    pub fn new(settings: &Settings) -> Result<Self, SettingsError> {
        let (address, relay) = (([127, 0, 0, 1], 80).into(), Arc::new(Relay::new(MAX_DATAGRAMS, || {})));
        let shared = Shared::new(address, 1, settings, relay, Certificates::load(settings)?);
        Ok(Self { routes: routes(&shared, settings), shared })
    }

    /// Connects from `peer`, sends each of `writes` and hangs up. Gives the answer. It panics if the server's end stays open.
    pub fn converse(&self, peer: SocketAddr, writes: &[Vec<u8>]) -> io::Result<Vec<u8>> {
        let peer = TcpPeer::admit(peer, &self.shared).expect("the last connection has given up its place");
        let (mut client, server) = tokio::io::duplex(PIPE_BYTES);
        let settle = async || {
            for _ in 0..TURNS {
                tokio::task::yield_now().await;
            }
        };
        tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
            let routes = self.routes.clone().layer(Extension(peer));
            tokio::spawn(axum::serve(OneConnection(Some(server)), routes).into_future());
            for bytes in writes {
                // It fails once the server has closed.
                _ = client.write(bytes).now_or_never();
                settle().await;
            }
            client.shutdown().await?;
            let mut answer = Vec::new();
            let closing = tokio::time::timeout(self.shared.idle_time / 2, client.read_to_end(&mut answer));
            closing.await.expect("the server closes its end")?;
            Ok(answer)
        })
    }

    /// What the room would have been handed since the last call.
    pub fn take_datagrams(&self) -> Vec<(Route, Vec<u8>)> {
        let mut datagrams = Vec::new();
        self.shared.relay.take_inbound(|from, datagram| datagrams.push((from, datagram.to_vec())));
        datagrams
    }
}
