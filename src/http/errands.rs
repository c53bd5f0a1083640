//! Work that a request needs done in the room, which only the tick may touch.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use tokio::sync::oneshot;

use super::survey::Survey;
use crate::room::Room;

/// No more can wait than there are connections.
const MAX_WAITING: usize = super::LIMITS.connections;
const PER_TICK: usize = 8;
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) type Refusal = (StatusCode, String);

type Surveying = (Box<Survey>, Instant, oneshot::Sender<Box<Survey>>);

enum Errand {
    Quick(Box<dyn FnOnce(&mut Room) + Send>),
    Survey(Surveying),
}

/// The HTTP thread's end.
#[derive(Clone)]
pub(super) struct Errands(SyncSender<Errand>);

/// The tick's end.
pub(super) struct Runner {
    waiting: Receiver<Errand>,
    surveying: Option<Surveying>,
}

pub(super) fn queue() -> (Errands, Runner) {
    let (sender, waiting) = sync_channel(MAX_WAITING);
    (Errands(sender), Runner { waiting, surveying: None })
}

impl Errands {
    /// Runs `work` between two ticks, unless the request has been refused by then.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Room) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        let errand = Errand::Quick(Box::new(move |room| {
            if !reply.is_closed() {
                let _ = reply.send(work(room));
            }
        }));
        self.send(errand, answer).await
    }

    /// Has the tick fill in `survey`. A second one at the same time would replace it.
    pub async fn survey(&self, survey: Survey) -> Result<Box<Survey>, Refusal> {
        let (reply, answer) = oneshot::channel();
        self.send(Errand::Survey((Box::new(survey), Instant::now(), reply)), answer).await
    }

    async fn send<T>(&self, errand: Errand, answer: oneshot::Receiver<T>) -> Result<T, Refusal> {
        // An errand that finds no room is dropped with its reply, which ends the wait.
        let _ = self.0.try_send(errand);
        let answer = tokio::time::timeout(PATIENCE, answer).await.ok().and_then(Result::ok);
        answer.ok_or_else(|| (StatusCode::SERVICE_UNAVAILABLE, "the tick does not answer\n".into()))
    }
}

impl Runner {
    pub fn run(&mut self, room: &mut Room) {
        for errand in self.waiting.try_iter().take(PER_TICK) {
            match errand {
                Errand::Quick(work) => work(room),
                Errand::Survey(surveying) => self.surveying = Some(surveying),
            }
        }
        let done = self.surveying.take_if(|(survey, asked, _)| survey.advance(room, asked.elapsed()));
        if let Some((survey, _, reply)) = done {
            let _ = reply.send(survey);
        }
    }
}
