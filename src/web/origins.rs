//! Which pages may connect.

use std::net::IpAddr;

use axum::http::uri::{Authority, Uri};

/// `origin` is the page's, as the browser gives it, and `host` what it asked for. Other programs send no origin, and
/// could send any, so they pass.
pub(super) fn is_allowed(origin: Option<&str>, host: &str, allowed: &[String]) -> bool {
    let Some(origin) = origin else { return true };
    if !allowed.is_empty() {
        return allowed.iter().any(|entry| entry == "*" || entry.eq_ignore_ascii_case(origin));
    }
    let (Ok(origin), Ok(host)) = (origin.parse::<Uri>(), host.parse::<Authority>()) else { return false };
    let is_same = |page: &str| {
        page.eq_ignore_ascii_case(host.host()) || (is_loopback(page) && is_loopback(host.host()))
    };
    origin.scheme().is_some() && origin.host().is_some_and(is_same)
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_default_only_pages_from_the_same_host_name_may() {
        for (origin, host, expected) in [
            ("https://Arena.example", "arena.example:8443", true),
            ("http://localhost:5173", "127.0.0.1:8080", true),
            ("http://[::1]:5173", "localhost", true),
            ("https://other.example", "arena.example", false),
            ("https://arena.example.other.example", "arena.example", false),
            ("https://other.example", "127.0.0.1:8080", false),
            ("http://localhost", "arena.example", false),
            ("null", "null", false),
            ("", "", false),
        ] {
            assert_eq!(is_allowed(Some(origin), host, &[]), expected, "{origin} at {host}");
        }
    }

    #[test]
    fn a_list_is_all_that_may() {
        let allows = |origin, entry: &str| is_allowed(origin, "arena.example", &[entry.into()]);
        assert!(allows(Some("https://a.example"), "https://a.example") && allows(Some("null"), "*"));
        assert!(!allows(Some("https://arena.example"), "https://a.example"));
        assert!(!allows(Some("http://a.example"), "https://a.example") && allows(None, "https://a.example"));
    }
}
