//! Events and statistics in the shape that JavaScript gets.

use js_sys::Uint8Array;
use krait_proto::Cause;
use krait_proto::client::{self, Audience, DialError, Disconnect, Reason};
use serde::Serialize;

use crate::scene::{Identity, Point};
use crate::{ms, snake_number};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Joined,
    Spawned {
        snake: f64,
    },
    Died {
        death: Death,
    },
    Killed {
        death: Death,
    },
    Witnessed {
        death: Death,
    },
    Message {
        #[serde(with = "serde_wasm_bindgen::preserve")]
        bytes: Uint8Array,
    },
    Chat {
        player: Option<u32>,
        name: String,
        team_only: bool,
        text: String,
    },
    Reconnecting {
        reason: &'static str,
    },
    Resumed,
    Disconnected {
        reason: &'static str,
        text: String,
    },
}

impl Event {
    /// `None` for a kind that the package does not have.
    pub fn of(event: client::Event, reconnect_reason: Option<Reason>) -> Option<Self> {
        use client::Event::*;
        Some(match event {
            Joined => Self::Joined,
            Spawned(id) => Self::Spawned { snake: snake_number(id) },
            Died(death) => Self::Died { death: Death::of(death) },
            Killed(death) => Self::Killed { death: Death::of(death) },
            Witnessed(death) => Self::Witnessed { death: Death::of(death) },
            Custom(bytes) => Self::Message { bytes: bytes[..].into() },
            Chat(client::ChatLine { player, name, audience, text, .. }) => Self::Chat {
                player: player.map(|player| player.0),
                name,
                team_only: audience == Audience::Team,
                text,
            },
            Reconnecting => {
                Self::Reconnecting { reason: reconnect_reason.unwrap_or(Reason::TimedOut).name() }
            }
            Resumed => Self::Resumed,
            Disconnected(why) => Self::disconnected(&why),
            _ => return None,
        })
    }

    fn disconnected(why: &Disconnect) -> Self {
        let (reason, text) = match why {
            Disconnect::Ended(reason) | Disconnect::Dial(DialError::Refused(reason)) => {
                (reason.name(), reason.to_string())
            }
            Disconnect::Dial(DialError::WrongKey { .. }) => ("wrong_key", why.to_string()),
            // The library's own words speak of UDP.
            Disconnect::Dial(_) => ("unreachable", "the room does not answer".into()),
            _ => ("bad_server", why.to_string()),
        };
        Self::Disconnected { reason, text }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Death {
    victim: Identity,
    killer: Option<Identity>,
    cause: Cause,
    cause_text: String,
    score: u32,
    tick: f64,
    impact: Option<Impact>,
}

#[derive(Serialize)]
struct Impact {
    head: Point,
    contact: Point,
}

impl Death {
    fn of(death: client::Death) -> Self {
        Self {
            victim: Identity::of(&death.victim),
            killer: death.killer.as_ref().map(Identity::of),
            cause: death.cause,
            cause_text: death.cause_text,
            score: death.score,
            tick: death.tick as f64,
            impact: death
                .impact
                .map(|impact| Impact { head: Point::of(impact.head), contact: Point::of(impact.contact) }),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    rtt_ms: f64,
    jitter_ms: f64,
    lead_ms: f64,
    loss_up: f32,
    loss_down: f32,
    sent_bytes: f64,
    received_bytes: f64,
    snapshots: f64,
    verified_snapshots: f64,
    desyncs: f64,
}

impl Stats {
    pub fn of(stats: client::Stats) -> Self {
        Self {
            rtt_ms: ms(stats.rtt),
            jitter_ms: ms(stats.jitter),
            lead_ms: ms(stats.lead),
            loss_up: stats.loss_up,
            loss_down: stats.loss_down,
            sent_bytes: stats.sent_bytes as f64,
            received_bytes: stats.received_bytes as f64,
            snapshots: stats.snapshots as f64,
            verified_snapshots: stats.verified_snapshots as f64,
            desyncs: stats.desyncs as f64,
        }
    }
}
