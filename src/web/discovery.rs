//! Where a browser is told to connect: in `/connect.json`, and in the policy that lets the page connect nowhere else.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::tcp::TcpPeer;
use super::{Shared, forwarded, origins};
use crate::server::relay::WebRefusal;
use crate::settings::is_host_and_port;

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
    font-src 'self'; media-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'";

/// Refuses a request from a page that may not connect.
pub(super) fn check_origin(headers: &HeaderMap, shared: &Shared) -> Result<(), (StatusCode, &'static str)> {
    let [origin, host] =
        [header::ORIGIN, header::HOST].map(|name| Some(headers.get(name)?.to_str().unwrap_or_default()));
    if origins::is_allowed(origin, host.unwrap_or_default(), &shared.settings.allowed_origins) {
        return Ok(());
    }
    shared.count(WebRefusal::Origin);
    Err((StatusCode::FORBIDDEN, "this page's origin is not among the room's `browsers.allowed_origins`"))
}

/// Any page may read the answer, so that one which is refused can tell why.
pub(super) async fn describe(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<TcpPeer>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let answer = check_origin(&headers, &shared).map(|()| {
        let webtransport = webtransport_address(&headers, &peer, &shared).map(|address| {
            json!({ "url": format!("https://{address}/webtransport"), "certificate_hash": shared.certificates.hash() })
        });
        axum::Json(json!({ "websocket": "websocket", "webtransport": webtransport }))
    });
    ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], answer)
}

pub(super) async fn add_policy(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<TcpPeer>,
    request: Request,
    next: Next,
) -> Response {
    let address = webtransport_address(request.headers(), &peer, &shared);
    let webtransport = address.map(|address| format!(" https://{address}")).unwrap_or_default();
    let policy = HeaderValue::try_from(format!("{POLICY}; connect-src 'self'{webtransport}"));
    let mut response = next.run(request).await;
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, policy.expect("the address has been checked")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        // A link may hold a join token.
        (header::REFERRER_POLICY, HeaderValue::from_static("no-referrer")),
        // So that a browser never pairs an old script with a new wasm file.
        (header::CACHE_CONTROL, HeaderValue::from_static("no-cache")),
    ]);
    response
}

/// The host and port at which the sender of a request can reach the UDP port.
fn webtransport_address(headers: &HeaderMap, peer: &TcpPeer, shared: &Shared) -> Option<String> {
    let settings = shared.settings.webtransport.then_some(&shared.settings)?;
    if let Some(address) = &settings.webtransport_address {
        return Some(address.clone());
    }
    let host = headers.get(header::HOST)?.to_str().ok().filter(|host| is_host_and_port(host))?;
    let host: Authority = host.parse().ok()?;
    // A forwarded port, as Docker's, usually keeps its number for UDP. A proxy's port is the proxy's own.
    let port = match host.port_u16() {
        _ if forwarded::is_proxy(peer.address.ip(), &settings.trusted_proxies) => shared.address.port(),
        Some(port) => port,
        None if shared.certificates.hash().is_some() => 80,
        None => 443,
    };
    // Over TCP a browser tries each of localhost's addresses, but over QUIC only the first, which may not be ours.
    if host.host().eq_ignore_ascii_case("localhost")
        && shared.certificates.hash().is_some()
        && shared.address.is_ipv4()
    {
        return Some(format!("127.0.0.1:{port}"));
    }
    Some(format!("{}:{port}", host.host()))
}
