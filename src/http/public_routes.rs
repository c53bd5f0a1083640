//! The routes that only read.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use prometheus_client::encoding::prometheus_text;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::map_view::MapView;
use super::player_search;
use super::room_requests::{Refusal, RoomRequests};
use crate::telemetry::RunStats;

/// `/healthz` fails when no tick has ended for this long.
const STALL: Duration = Duration::from_secs(2);
/// However many dashboards are open, map views begin at least this far apart, and so do searches.
const MAP_SPACING: Duration = Duration::from_millis(200);
const SEARCH_SPACING: Duration = Duration::from_millis(100);
const MAX_QUERY_BYTES: usize = 1024;

/// The dashboard: each file's path, type and text.
const DASHBOARD: [(&str, &str, &str); 13] = [
    ("/", "text/html; charset=utf-8", include_str!("dashboard/index.html")),
    ("/style.css", "text/css", include_str!("dashboard/style.css")),
    ("/canvas.js", "text/javascript", include_str!("dashboard/canvas.js")),
    ("/chart.js", "text/javascript", include_str!("dashboard/chart.js")),
    ("/charts.js", "text/javascript", include_str!("dashboard/charts.js")),
    ("/main.js", "text/javascript", include_str!("dashboard/main.js")),
    ("/map.js", "text/javascript", include_str!("dashboard/map.js")),
    ("/map-drawing.js", "text/javascript", include_str!("dashboard/map-drawing.js")),
    ("/players.js", "text/javascript", include_str!("dashboard/players.js")),
    ("/summary.js", "text/javascript", include_str!("dashboard/summary.js")),
    ("/tables.js", "text/javascript", include_str!("dashboard/tables.js")),
    ("/text.js", "text/javascript", include_str!("dashboard/text.js")),
    ("/timeline.js", "text/javascript", include_str!("dashboard/timeline.js")),
];

const HEADERS: [(HeaderName, &str); 3] = [
    (CACHE_CONTROL, "no-store"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (CONTENT_SECURITY_POLICY, "default-src 'self'; img-src data:"),
];

struct Sources {
    run_stats: Arc<RunStats>,
    requests: RoomRequests,
    world_px: u32,
    /// When the next map view and the next search may begin. Each is held while one is under way.
    next_map: Mutex<Instant>,
    next_search: Mutex<Instant>,
}

type Shared = State<Arc<Sources>>;

pub(super) fn router(run_stats: Arc<RunStats>, requests: RoomRequests, world_px: u32) -> Router {
    let file = |routes: Router<_>, (path, kind, text)| {
        routes.route(path, get(move || std::future::ready(([(CONTENT_TYPE, kind)], text))))
    };
    DASHBOARD
        .into_iter()
        .fold(Router::new(), file)
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .route("/stats.json", get(stats))
        .route("/dashboard/live/{after_s}", get(live))
        .route("/dashboard/map/{x}/{y}/{side}", get(map))
        .route("/dashboard/players", post(players).layer(DefaultBodyLimit::max(MAX_QUERY_BYTES)))
        .layer(axum::middleware::map_response(async |response: Response| (HEADERS, response)))
        .with_state(Arc::new(Sources {
            run_stats,
            requests,
            world_px,
            next_map: Mutex::new(Instant::now()),
            next_search: Mutex::new(Instant::now()),
        }))
}

async fn health(sources: Shared) -> (StatusCode, String) {
    let silence = sources.run_stats.lock().live.time_since_tick();
    if silence < STALL {
        return (StatusCode::OK, "ok\n".into());
    }
    (StatusCode::SERVICE_UNAVAILABLE, format!("no tick for {:.1} s\n", silence.as_secs_f32()))
}

async fn metrics(sources: Shared) -> impl IntoResponse {
    ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], sources.run_stats.lock().live.metrics())
}

async fn stats(sources: Shared) -> Response {
    let aggregates = sources.run_stats.lock();
    Json(aggregates.live.stats(&aggregates.timings)).into_response()
}

async fn live(sources: Shared, Path(after_s): Path<u64>) -> impl IntoResponse {
    Json(sources.run_stats.lock().live.dashboard(after_s))
}

async fn map(
    sources: Shared,
    Path((x, y, side)): Path<(u32, u32, u32)>,
) -> Result<Json<Box<MapView>>, Refusal> {
    let mut next = sources.next_map.lock().await;
    sleep_until(*next).await;
    *next = Instant::now() + MAP_SPACING;
    sources.requests.map_view(MapView::new(x, y, side, sources.world_px)).await.map(Json)
}

async fn players(sources: Shared, query: String) -> Result<Json<serde_json::Value>, Refusal> {
    let mut next = sources.next_search.lock().await;
    sleep_until(*next).await;
    *next = Instant::now() + SEARCH_SPACING;
    player_search::search(&query, &sources.requests, &sources.run_stats).await.map(Json)
}
