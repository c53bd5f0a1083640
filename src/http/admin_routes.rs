//! The routes for a backend, which exist only with a secret and need it.

use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use krait_proto::PlayerId;
use serde_json::Value;
use subtle::ConstantTimeEq;

use super::room_requests::{Refusal, RoomRequests};
use crate::room::{ControlError, Room};
use crate::telemetry::player_json;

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

pub(super) fn router(secret: AdminSecret, requests: RoomRequests) -> Router {
    Router::new()
        .route("/admin/players", get(players))
        .route("/admin/kick/{id}", post(|requests, id| act_on(requests, id, Room::kick)))
        .route("/admin/ban/{id}", post(|requests, id| act_on(requests, id, Room::ban)))
        .route("/admin/mute/{id}", post(|requests, id| act_on(requests, id, Room::mute)))
        .route("/admin/unmute/{id}", post(|requests, id| act_on(requests, id, Room::unmute)))
        .route("/admin/drain", post(drain))
        .route_layer(from_fn_with_state(Arc::new(secret), guard))
        .with_state(requests)
}

async fn guard(State(secret): State<Arc<AdminSecret>>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let offered =
        header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, rest)| rest);
    if offered.trim().as_bytes().ct_eq(secret.0.as_bytes()).into() {
        return next.run(request).await;
    }
    let advice = "send the admin secret as `Authorization: Bearer SECRET`\n";
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], advice).into_response()
}

async fn players(State(requests): State<RoomRequests>) -> Result<Json<Vec<Value>>, Refusal> {
    let players = requests.run(|room| room.share_players()).await?;
    Ok(Json(players.iter().map(|player| player_json(player)).collect()))
}

async fn act_on(
    State(requests): State<RoomRequests>,
    Path(id): Path<u32>,
    how: fn(&mut Room, PlayerId) -> Result<(), ControlError>,
) -> Result<StatusCode, Refusal> {
    match requests.run(move |room| how(room, PlayerId(id))).await? {
        Ok(()) => Ok(StatusCode::NO_CONTENT),
        Err(error @ ControlError::NoSuchPlayer(_)) => Err((StatusCode::NOT_FOUND, format!("{error}\n"))),
        Err(error) => Err((StatusCode::CONFLICT, format!("{error}\n"))),
    }
}

async fn drain(State(requests): State<RoomRequests>) -> Result<StatusCode, Refusal> {
    requests.run(Room::drain).await?;
    tracing::info!("draining, as asked over HTTP");
    Ok(StatusCode::NO_CONTENT)
}
