//! The routes for a backend, which exist only with a secret and need it.

use std::str::FromStr;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use krait_proto::PlayerId;
use krait_proto::text::{MAX_CHAT_CHARS, is_plain};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::room_requests::{Refusal, RoomRequests};
use crate::room::{ControlError, Room, Subject};
use crate::telemetry::player_json;

const MAX_BODY_BYTES: usize = 4096;

/// Rereads the settings, and gives what changed or why nothing did. It may block.
pub(super) type Reload = Arc<dyn Fn() -> Result<Value, String> + Send + Sync>;

/// It has no `Debug`, so that it cannot end up in a log.
pub(crate) struct AdminSecret(String);

impl FromStr for AdminSecret {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let secret = text.trim_start_matches('\u{feff}').trim();
        if (16..=256).contains(&secret.len()) && secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            Ok(Self(secret.to_owned()))
        } else {
            Err("an admin secret is 16 to 256 ASCII characters without spaces; try `openssl rand -hex 32`")
        }
    }
}

/// The secret in force, which a reload may change or take away.
#[derive(Clone, Default)]
pub(crate) struct AdminSecrets(Arc<RwLock<Option<AdminSecret>>>);

impl AdminSecrets {
    pub fn set(&self, secret: Option<AdminSecret>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = secret;
    }

    /// `None` while there is no secret.
    fn matches(&self, offered: &str) -> Option<bool> {
        let secret = self.0.read().unwrap_or_else(PoisonError::into_inner);
        Some(offered.trim().as_bytes().ct_eq(secret.as_ref()?.0.as_bytes()).into())
    }
}

pub(super) fn router(secrets: AdminSecrets, reload: Reload, requests: RoomRequests) -> Router {
    Router::new()
        .route("/admin/players", get(players))
        .route("/admin/kick/{id}", post(kick))
        .route("/admin/ban/{id}", post(ban))
        .route("/admin/bans", get(bans))
        .route("/admin/bans/{who}", axum::routing::put(ban_subject).delete(lift_ban))
        .route(
            "/admin/mute/{id}",
            post(|requests, Path(id)| act(requests, move |room| room.mute(PlayerId(id)))),
        )
        .route(
            "/admin/unmute/{id}",
            post(|requests, Path(id)| act(requests, move |room| room.unmute(PlayerId(id)))),
        )
        .route("/admin/notice", post(notice))
        .route("/admin/drain", post(drain))
        .route("/admin/reload", post(move |requests| reread(requests, reload)))
        .route_layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .route_layer(from_fn_with_state(secrets, guard))
        .with_state(requests)
}

async fn guard(State(secrets): State<AdminSecrets>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let offered =
        header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, rest)| rest);
    let advice = "send the admin secret as `Authorization: Bearer SECRET`\n";
    match secrets.matches(offered) {
        Some(true) => next.run(request).await,
        Some(false) => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], advice).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// A JSON object, whatever its content type says. No body is an empty object.
struct Body<T>(T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let bytes = Bytes::from_request(request, state)
            .await
            .map_err(|error| (error.status(), format!("{error}\n")))?;
        let text = if bytes.trim_ascii().is_empty() { b"{}" } else { &bytes[..] };
        serde_json::from_slice(text).map(Self).map_err(bad_request)
    }
}

fn bad_request(problem: impl std::fmt::Display) -> Refusal {
    (StatusCode::BAD_REQUEST, format!("{problem}\n"))
}

/// What a player is shown.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct Words(String);

impl TryFrom<String> for Words {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let problem = || format!("expected at most {MAX_CHAT_CHARS} characters, and no control characters");
        is_plain(&text, MAX_CHAT_CHARS).then_some(Self(text)).ok_or_else(problem)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct KickOrder {
    reason: Words,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BanOrder {
    reason: Words,
    seconds: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DrainOrder {
    seconds: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Notice {
    text: String,
}

type Requests = State<RoomRequests>;
type Done = Result<StatusCode, Refusal>;

fn duration(seconds: Option<u32>) -> Option<Duration> {
    seconds.map(|seconds| Duration::from_secs(seconds.into()))
}

async fn act(
    requests: Requests,
    work: impl FnOnce(&mut Room) -> Result<(), ControlError> + Send + 'static,
) -> Done {
    match requests.run(work).await? {
        Ok(()) => Ok(StatusCode::NO_CONTENT),
        Err(error @ ControlError::NoSuchPlayer(_)) => Err((StatusCode::NOT_FOUND, format!("{error}\n"))),
        Err(error @ ControlError::BadNotice) => Err(bad_request(error)),
        Err(error) => Err((StatusCode::CONFLICT, format!("{error}\n"))),
    }
}

async fn players(requests: Requests) -> Result<Json<Vec<Value>>, Refusal> {
    let players = requests.run(|room| room.share_players()).await?;
    Ok(Json(players.iter().map(|player| player_json(player)).collect()))
}

async fn kick(requests: Requests, Path(id): Path<u32>, Body(order): Body<KickOrder>) -> Done {
    act(requests, move |room| room.kick_for(PlayerId(id), &order.reason.0)).await
}

async fn ban(requests: Requests, Path(id): Path<u32>, Body(order): Body<BanOrder>) -> Done {
    act(requests, move |room| room.ban_for(PlayerId(id), duration(order.seconds), &order.reason.0)).await
}

async fn ban_subject(requests: Requests, Path(who): Path<Subject>, Body(order): Body<BanOrder>) -> Done {
    act(requests, move |room| room.ban_subject(who, duration(order.seconds), &order.reason.0)).await
}

async fn bans(requests: Requests) -> Result<Json<Value>, Refusal> {
    let bans = requests.run(|room| room.bans()).await?;
    Ok(Json(bans.iter().map(|ban| json!(**ban)).collect()))
}

async fn lift_ban(requests: Requests, Path(who): Path<Subject>) -> Done {
    let was_banned = requests.run(move |room| room.lift_ban(who)).await?;
    was_banned
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| (StatusCode::NOT_FOUND, format!("{who} is not banned\n")))
}

async fn notice(requests: Requests, Body(Notice { text }): Body<Notice>) -> Done {
    act(requests, move |room| room.announce(&text)).await
}

async fn drain(requests: Requests, Body(order): Body<DrainOrder>) -> Done {
    let drain = move |room: &mut Room| match duration(order.seconds) {
        Some(time) => room.drain_within(time),
        None => room.drain(),
    };
    requests.run(drain).await?;
    tracing::info!("draining, as asked over HTTP");
    Ok(StatusCode::NO_CONTENT)
}

async fn reread(requests: Requests, reload: Reload) -> Result<Json<Value>, Refusal> {
    let outcome =
        tokio::task::spawn_blocking(move || reload()).await.map_err(|error| error.to_string()).flatten();
    let reloaded = outcome.map_err(|problem| (StatusCode::UNPROCESSABLE_ENTITY, format!("{problem}\n")))?;
    // So that the room has the new settings by the time of the answer.
    requests.run(|_| ()).await?;
    Ok(Json(reloaded))
}
