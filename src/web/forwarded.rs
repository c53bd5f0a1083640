//! A player's real address, behind proxies that the settings name.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;

pub(super) fn is_proxy(address: IpAddr, proxies: &[IpAddr]) -> bool {
    proxies.iter().any(|proxy| proxy.to_canonical() == address.to_canonical())
}

/// Each proxy adds the address that it saw to the end of `X-Forwarded-For`. So the last one that is not a proxy's is the
/// player's, and anything before that is only what the player claims.
pub(super) fn player_address(headers: &HeaderMap, proxies: &[IpAddr]) -> Option<IpAddr> {
    let lines = headers.get_all("x-forwarded-for").iter();
    let mut player = None;
    for entry in lines.rev().flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')) {
        let entry = std::str::from_utf8(entry).ok()?.trim();
        // Some proxies add the port.
        let address =
            entry.parse().or_else(|_| entry.parse().map(|with_port: SocketAddr| with_port.ip())).ok()?;
        player = Some(address);
        if !is_proxy(address, proxies) {
            break;
        }
    }
    player
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    fn read(lines: &[&[u8]]) -> Option<String> {
        let mut headers = HeaderMap::new();
        lines
            .iter()
            .for_each(|line| _ = headers.append("x-forwarded-for", HeaderValue::from_bytes(line).unwrap()));
        player_address(&headers, &[[10, 0, 0, 1].into()]).map(|address| address.to_string())
    }

    #[test]
    fn the_last_address_that_is_not_a_proxys_counts() {
        assert_eq!(read(&[b"127.0.0.1, 192.0.2.7, 10.0.0.1"]).unwrap(), "192.0.2.7");
        assert_eq!(read(&[b"junk", b"[2001:db8::1]:443"]).unwrap(), "2001:db8::1");
        assert_eq!(read(&[b"10.0.0.1"]).unwrap(), "10.0.0.1");
        assert_eq!([read(&[]), read(&[b"192.0.2.7, unknown"]), read(&[b""])], [None, None, None]);
    }

    #[test]
    fn nothing_that_a_player_puts_before_it_changes_that() {
        let seed = fastrand::u64(..);
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..10_000 {
            let claim =
                Vec::from_iter((0..random.usize(..24)).map(|_| *random.choice(b"0127.,:[] \xff").unwrap()));
            assert_eq!(read(&[&[&claim[..], b",192.0.2.7"].concat()]).unwrap(), "192.0.2.7");
        }
    }
}
