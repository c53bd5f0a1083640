//! Work that a request needs done in the room, which only the tick may touch.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use tokio::sync::oneshot;

use super::map_view::MapView;
use crate::room::Room;

/// No more can wait than there are connections.
const MAX_WAITING: usize = super::LIMITS.connections;
const PER_TICK: usize = 8;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) type Refusal = (StatusCode, String);

type MapRequest = (Box<MapView>, Instant, oneshot::Sender<Box<MapView>>);

enum Request {
    Quick(Box<dyn FnOnce(&mut Room) + Send>),
    MapView(MapRequest),
}

/// The HTTP thread's end of the queue.
#[derive(Clone)]
pub(super) struct RoomRequests(SyncSender<Request>);

/// The tick thread's end of the queue.
pub(super) struct RequestHandler {
    waiting: Receiver<Request>,
    map_request: Option<MapRequest>,
}

pub(super) fn queue() -> (RoomRequests, RequestHandler) {
    let (sender, waiting) = sync_channel(MAX_WAITING);
    (RoomRequests(sender), RequestHandler { waiting, map_request: None })
}

impl RoomRequests {
    /// Runs `work` between two ticks, unless the request has been refused by then.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Room) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        let request = Request::Quick(Box::new(move |room| {
            if !reply.is_closed() {
                let _ = reply.send(work(room));
            }
        }));
        self.send(request, answer).await
    }

    /// Has the tick fill in `map_view`. A second one at the same time would replace it.
    pub async fn map_view(&self, map_view: MapView) -> Result<Box<MapView>, Refusal> {
        let (reply, answer) = oneshot::channel();
        self.send(Request::MapView((Box::new(map_view), Instant::now(), reply)), answer).await
    }

    async fn send<T>(&self, request: Request, answer: oneshot::Receiver<T>) -> Result<T, Refusal> {
        // If the queue is full, the request is dropped with its reply channel, which ends the wait.
        let _ = self.0.try_send(request);
        let answer = tokio::time::timeout(ANSWER_TIMEOUT, answer).await.ok().and_then(Result::ok);
        answer.ok_or_else(|| (StatusCode::SERVICE_UNAVAILABLE, "the tick does not answer\n".into()))
    }
}

impl RequestHandler {
    pub fn run(&mut self, room: &mut Room) {
        for request in self.waiting.try_iter().take(PER_TICK) {
            match request {
                Request::Quick(work) => work(room),
                Request::MapView(map_request) => self.map_request = Some(map_request),
            }
        }
        let done = self.map_request.take_if(|(map_view, asked, _)| map_view.advance(room, asked.elapsed()));
        if let Some((map_view, _, reply)) = done {
            let _ = reply.send(map_view);
        }
    }
}
