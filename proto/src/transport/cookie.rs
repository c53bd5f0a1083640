//! Proof that a client receives at its address, for which the server keeps no state.

use std::net::IpAddr;
use std::time::Duration;

use ring::hmac;
use subtle::ConstantTimeEq;

use super::handshake::Ephemeral;
use super::route::{Endpoint, Transport};

pub const COOKIE_BYTES: usize = 20;
pub const COOKIE_LIFETIME: Duration = Duration::from_secs(10);

/// The second of issue, then a MAC of that, the client's endpoint and the client's ephemeral key.
pub type Cookie = [u8; COOKIE_BYTES];

/// Issues and checks cookies. Its secret is new at each start, so no handshake can be replayed after a restart.
pub struct CookieKey(hmac::Key);

impl CookieKey {
    pub fn new(secret: &[u8; 32]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub fn issue(&self, now: Duration, peer: Endpoint, ephemeral: &Ephemeral) -> Cookie {
        self.cookie((now.as_secs() as u32).to_be_bytes(), peer, ephemeral)
    }

    pub fn accepts(&self, now: Duration, peer: Endpoint, ephemeral: &Ephemeral, cookie: &Cookie) -> bool {
        let &[a, b, c, d, ..] = cookie;
        let age_s = (now.as_secs() as u32).wrapping_sub(u32::from_be_bytes([a, b, c, d]));
        u64::from(age_s) < COOKIE_LIFETIME.as_secs()
            && self.cookie([a, b, c, d], peer, ephemeral).ct_eq(cookie).into()
    }

    fn cookie(&self, second: [u8; 4], peer: Endpoint, ephemeral: &Ephemeral) -> Cookie {
        let ip = match peer.address.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        // Each transport needs a label of its own, so that a cookie from one is void on another.
        let label: &[u8] = match peer.transport {
            Transport::Udp => b"",
            Transport::WebTransport => b"webtransport",
            Transport::WebSocket => b"websocket",
        };
        let mut mac = hmac::Context::with_key(&self.0);
        for part in [&second[..], &ip.octets(), &peer.address.port().to_be_bytes(), ephemeral, label] {
            mac.update(part);
        }
        let mut cookie = [0; COOKIE_BYTES];
        cookie[..4].copy_from_slice(&second);
        cookie[4..].copy_from_slice(&mac.sign().as_ref()[..COOKIE_BYTES - 4]);
        cookie
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn udp(address: &str) -> Endpoint {
        Endpoint { transport: Transport::Udp, address: address.parse().unwrap() }
    }

    #[test]
    fn a_cookie_holds_for_one_address_one_key_one_boot_and_ten_seconds() {
        let (key, peer) = (CookieKey::new(&[1; 32]), udp("192.0.2.1:5"));
        let issued = Duration::from_secs(u64::from(u32::MAX) - 2);
        let cookie = key.issue(issued, peer, &[7; 32]);
        assert!(key.accepts(issued + Duration::from_secs(9), peer, &[7; 32], &cookie));
        assert!(!key.accepts(issued + COOKIE_LIFETIME, peer, &[7; 32], &cookie));
        assert!(!key.accepts(issued, udp("192.0.2.1:6"), &[7; 32], &cookie));
        assert!(!key.accepts(issued, udp("192.0.2.2:5"), &[7; 32], &cookie));
        assert!(!key.accepts(issued, peer, &[8; 32], &cookie));
        assert!(!CookieKey::new(&[2; 32]).accepts(issued, peer, &[7; 32], &cookie));
    }
}
