//! The HTTP routes, on a thread of their own.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::Room;
use crate::telemetry::Telemetry;

pub(crate) struct Http {
    pub address: SocketAddr,
    questions: Receiver<oneshot::Sender<Value>>,
}

impl Http {
    pub fn open(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address).map_err(|error| {
            io::Error::other(format!(
                "cannot serve HTTP on {address}: {error}; choose another `--http`, or off"
            ))
        })?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let (asker, questions) = sync_channel(16);
        let stats = async move || {
            let (reply, answer) = oneshot::channel();
            let _ = asker.try_send(reply);
            let answer = tokio::time::timeout(Duration::from_secs(2), answer).await;
            answer.ok().and_then(Result::ok).map(Json).ok_or(StatusCode::SERVICE_UNAVAILABLE)
        };
        let routes = Router::new().route("/stats.json", get(stats.clone())).route("/healthz", get(stats));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
        std::thread::Builder::new().name("http".into()).spawn(move || runtime.block_on(serve))?;
        Ok(Self { address, questions })
    }

    pub fn answer(&self, telemetry: &Telemetry, room: &Room) {
        if let Ok(reply) = self.questions.try_recv() {
            let mut stats = json!(telemetry.report(room.counters()));
            stats["players"] = json!(room.player_count());
            stats["boot_id"] = json!(room.boot_id().to_string());
            let _ = reply.send(stats);
        }
    }
}
