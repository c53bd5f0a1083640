//! `krait-duel serve`: a bot behind both HTTP APIs.
//!
//! Every request carries its whole board, so nothing is kept for a game, and nothing waits on its `/end`.
//! Each search has a thread and a deadline. When games outnumber cores they take turns on them, so that
//! all search less deeply and none answers late.

use crate::api::{self, COLOR, Request, Version, v2018};
use crate::builtin_players::{Profile, SearchReport, TABLE_ENTRIES};
use crate::core_queue::CoreQueue;
use crate::game_log::{Frame, Header, Record, Writer};
use crate::printable;
use anyhow::Context;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, FromRequest, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use clap::value_parser;
use krait_http_accept::{Lifetime, Limits, WhenFull};
use krait_tactics::{BoardError, Budget, Direction, MAX_BOARD_SIDE, Searcher};
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::net::TcpListener;
use tokio::sync::{Notify, Semaphore};

const LIMITS: Limits = Limits {
    // A game needs one. This stays below the usual limit of 1,024 open files.
    connections: 512,
    when_full: WhenFull::Explain,
    lifetime: Lifetime::UntilSilent(Duration::from_secs(30)),
    header_bytes: None,
    stop_timeout: Duration::from_secs(1),
};
/// The largest requests are snail mode's. A snake that covers half of 25 × 25 needs three quarters of this.
const MAX_BODY_BYTES: usize = 1 << 20;
/// No game waits this long for a move, so a slower request is of no use to anyone.
const MAX_UPLOAD_TIME: Duration = Duration::from_secs(5);
const MAX_SEARCHES: usize = 128;
/// Whatever timeout a request claims.
const MAX_THINKING_MS: u64 = 10_000;

/// Play as a bot, over today's API and the 2018 one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait-duel serve
  krait-duel serve --bind 0.0.0.0:8000 --margin-ms 200 --log games
  krait-duel serve --profile classic --bind 127.0.0.1:8001")]
pub struct Args {
    /// The address to listen on; port 0 picks one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8000")]
    bind: SocketAddr,
    /// How to play
    #[arg(long, value_enum, default_value_t = Profile::Best)]
    profile: Profile,
    /// Think for no longer than this, even when the timeout allows it
    #[arg(long, value_name = "N", default_value_t = MAX_THINKING_MS)]
    #[arg(value_parser = value_parser!(u64).range(1..=MAX_THINKING_MS))]
    move_ms: u64,
    /// Leave this much of each timeout for the network [default: two fifths of it, at most 150]
    #[arg(long, value_name = "N")]
    margin_ms: Option<u64>,
    /// Write each game to a file in DIR, for `krait-duel replay`
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
}

impl Args {
    fn thinking_time(&self, timeout_ms: u64) -> Duration {
        let margin_ms = self.margin_ms.unwrap_or((timeout_ms / 5 * 2).min(150));
        Duration::from_millis(timeout_ms.saturating_sub(margin_ms).min(self.move_ms))
    }
}

struct Bot {
    args: Args,
    cores: CoreQueue,
    searches: Arc<Semaphore>,
    /// At most one for each of `searches`.
    idle_searchers: Mutex<Vec<Searcher>>,
    log: Option<SyncSender<Record>>,
    unlogged_turns: AtomicU64,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (writer, log) = args.log.as_deref().map(Writer::start).transpose()?.unzip();
    let searches = Arc::new(Semaphore::new(MAX_SEARCHES));
    let cores = CoreQueue::new(std::thread::available_parallelism()?);
    let bot = Bot {
        args,
        cores,
        searches,
        idle_searchers: Mutex::default(),
        log,
        unlogged_turns: AtomicU64::new(0),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(listen(bot))?;
    // This waits for the searches under way, and drops the last sender to the log.
    drop(runtime);
    writer.map_or(Ok(()), Writer::finish)
}

async fn listen(bot: Bot) -> anyhow::Result<()> {
    let bind = bot.args.bind;
    let listener = TcpListener::bind(bind).await.with_context(|| format!("cannot listen on {bind}"))?;
    let stop = Arc::new(Notify::new());
    let on_signal = stop.clone();
    ctrlc::set_handler(move || on_signal.notify_one())?;
    writeln!(std::io::stdout(), "listening http={}", listener.local_addr()?)?;

    let routes = Router::new()
        .route("/", get(describe))
        .route("/start", post(start))
        .route("/move", post(choose_move))
        .route("/end", post(end))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(bot));
    krait_http_accept::serve(listener, routes, LIMITS, stop.notified()).await;
    Ok(())
}

/// A status and its cause.
struct Refusal(StatusCode, String);

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(StatusCode::BAD_REQUEST, printable(&format!("{:#}", error.into()), 300))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

/// A request's body, whatever content type it claims.
struct Posted {
    version: Version,
    body: Bytes,
    /// When its headers came, since the game's clock runs during the upload.
    arrived: Instant,
}

impl<S: Send + Sync> FromRequest<S> for Posted {
    type Rejection = Refusal;

    async fn from_request(request: axum::extract::Request, state: &S) -> Result<Self, Refusal> {
        let arrived = Instant::now();
        let too_slow =
            |_| Refusal(StatusCode::REQUEST_TIMEOUT, format!("no whole body within {MAX_UPLOAD_TIME:?}"));
        let unreadable = |rejection: BytesRejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal(status, format!("the body is too large; the limit is {MAX_BODY_BYTES} bytes"))
            }
            status => Refusal(status, rejection.body_text()),
        };
        let upload = tokio::time::timeout(MAX_UPLOAD_TIME, Bytes::from_request(request, state));
        let body = upload.await.map_err(too_slow)?.map_err(unreadable)?;
        Ok(Self { version: Version::of(&body)?, body, arrived })
    }
}

async fn describe() -> Json<Value> {
    let version = env!("CARGO_PKG_VERSION");
    Json(json!({"apiversion": "1", "color": COLOR, "head": "fang", "tail": "sharp", "version": version}))
}

async fn start(posted: Posted) -> Result<Json<Value>, Refusal> {
    if posted.version == Version::V1 {
        posted.version.read(&posted.body)?.validate()?;
        return Ok(Json(json!({})));
    }
    let v2018::Start { width, height } = api::parse(&posted.body)?;
    if ![width, height].iter().all(|side| (1..=MAX_BOARD_SIDE).contains(side)) {
        return Err(BoardError::Size(width, height).into());
    }
    Ok(Json(json!({
        "color": COLOR,
        "secondary_color": "#1b1b1f",
        "head_url": "",
        "taunt": "",
        "head_type": "fang",
        "tail_type": "regular",
    })))
}

async fn choose_move(State(bot): State<Arc<Bot>>, posted: Posted) -> Result<Json<Value>, Refusal> {
    let request = posted.version.read(&posted.body)?;
    let you = request.validate()?;
    let deadline = posted.arrived + bot.args.thinking_time(request.timeout_ms);
    let busy =
        |_| Refusal(StatusCode::SERVICE_UNAVAILABLE, format!("already searching {MAX_SEARCHES} moves"));
    // The search holds the permit, since it runs on even if the client hangs up.
    let permit = bot.searches.clone().try_acquire_owned().map_err(busy)?;
    let search = tokio::task::spawn_blocking(move || {
        let (direction, thought) = bot.think(&request, you, deadline);
        bot.record(request, Some((you, direction, thought)));
        drop(permit);
        direction
    });
    let direction =
        search.await.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(Json(json!({"move": direction})))
}

/// Logs the last board, where there is one. `you` need not be on it, nor anyone else.
async fn end(State(bot): State<Arc<Bot>>, posted: Posted) -> Result<Json<Value>, Refusal> {
    if posted.version == Version::V1 {
        let request = posted.version.read(&posted.body)?;
        match request.validate_board() {
            Ok(()) => bot.record(request, None),
            Err(BoardError::SnakeCount(0)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(Json(json!({})))
}

impl Bot {
    fn think(&self, request: &Request, you: usize, deadline: Instant) -> (Direction, SearchReport) {
        let idle = || self.idle_searchers.lock().expect("nothing panics while it holds the lock");
        let spare = idle().pop();
        let mut searcher = spare.unwrap_or_else(|| Searcher::with_network(TABLE_ENTRIES));
        let (Request { board, rules, .. }, budget) = (request, Budget::until(deadline));
        let mut place = self.cores.join(deadline);
        let result =
            self.args.profile.think(&mut searcher, board, rules, you, budget, &mut || place.take_turns());
        idle().push(searcher);
        result
    }

    /// Hands a turn to the log's thread. If that has fallen behind, the turn is lost: a move never waits.
    fn record(&self, request: Request, choice: Option<(usize, Direction, SearchReport)>) {
        let Some(log) = &self.log else { return };
        let file_name = file_name(&request.game_id, &request.you_id);
        let names: Vec<String> = request.names.iter().map(|name| name.chars().take(64).collect()).collect();
        let mut frame = Frame::new(request.board, &names);
        if let Some((you, direction, thought)) = choice {
            (frame.players[you].direction, frame.players[you].thought) = (Some(direction), Some(thought));
        }
        let header = Header::new(request.game_id, request.rules);
        if log.try_send(Record { file_name, header, frame, restart: false }).is_err() {
            let lost = self.unlogged_turns.fetch_add(1, Ordering::Relaxed) + 1;
            if lost.is_power_of_two() {
                tracing::warn!(lost, "the log cannot keep up, and is missing turns");
            }
        }
    }
}

/// Ids come from outside, so only their harmless characters go in a name. The hash keeps apart ids that
/// differ in the rest, and two of our snakes in one game.
fn file_name(game_id: &str, you_id: &str) -> String {
    let mut hasher = DefaultHasher::new();
    (game_id, you_id).hash(&mut hasher);
    let readable: String =
        game_id.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '-').take(40).collect();
    format!("game-{readable}-{:016x}.jsonl", hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_leaves_a_margin_and_obeys_its_cap() {
        let thinking_ms = |move_ms, margin_ms, timeout_ms| {
            let bind = ([127, 0, 0, 1], 0).into();
            Args { bind, profile: Profile::Best, move_ms, margin_ms, log: None }
                .thinking_time(timeout_ms)
                .as_millis()
        };
        assert_eq!([50, 200, 500].map(|timeout| thinking_ms(MAX_THINKING_MS, None, timeout)), [30, 120, 350]);
        assert_eq!(thinking_ms(MAX_THINKING_MS, None, u64::MAX), 10_000);
        assert_eq!(thinking_ms(20, None, 500), 20);
        assert_eq!(thinking_ms(1000, Some(40), 500), 460);
        assert_eq!(thinking_ms(1000, Some(600), 500), 0);
    }
}
