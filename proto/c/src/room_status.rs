//! What a client knows of its seat, its room and its link.

use std::ffi::c_char;
use std::time::Duration;

use krait_proto::client::{Client, Status};
use krait_proto::{Role, SteeringMode};

use crate::KRAIT_TEXT_BYTES;
use crate::boundary::{KraitResult, Outcome, c_text, size, write_struct};
use crate::client::{KraitClient, with_client};
use crate::scene::player_to_c;

/// Where a client stands with the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum KraitState {
    /// It has no seat yet.
    Connecting = 0,
    /// It has a seat.
    Joined = 1,
    /// It timed out or the server is restarting, and it is dialling again.
    Reconnecting = 2,
    /// It is over. Make a new client to try again.
    Closed = 3,
}

/// Who a client is, and whom it talks to.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitStatus {
    /// sizeof(KraitStatus)
    pub size: u32,
    /// Where it stands.
    pub state: KraitState,
    /// The room's number for this player, or -1 before joining.
    pub player: i64,
    /// The key that the server proved or must prove, or empty. Pin it to recognise the server next time.
    pub server_key: [c_char; KRAIT_TEXT_BYTES],
    /// Whether it has joined to watch.
    pub spectator: u8,
    /// Zeros.
    pub reserved: [u8; 7],
}

/// The rules that a game needs in order to draw and steer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitRules {
    /// sizeof(KraitRules)
    pub size: u32,
    /// The side of the square world.
    pub world: u32,
    /// Ticks a second.
    pub tick_rate: u32,
    /// A snake's pixels a second.
    pub speed: u32,
    /// A boosting snake's pixels a second.
    pub boost_speed: u32,
    /// The least score that allows boosting.
    pub boost_min_score: u32,
    /// The distance between segments.
    pub segment_spacing: u32,
    /// The most segments that a snake grows to.
    pub max_segments: u32,
    /// Whether snakes turn at once in four directions, instead of freely.
    pub pivot_steering: u8,
    /// Zeros.
    pub reserved: [u8; 3],
}

/// How the connection is doing. Counts run from krait_connect.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitStats {
    /// sizeof(KraitStats)
    pub size: u32,
    /// The smoothed round trip.
    pub rtt_ms: f32,
    /// How far snapshots arrive from their schedule, on average.
    pub jitter_ms: f32,
    /// The recent share of datagrams to the server that was lost, from 0 to 1.
    pub loss_up: f32,
    /// The recent share of datagrams from the server that was lost or overtaken, from 0 to 1.
    pub loss_down: f32,
    /// How far a player's scene runs ahead of the snapshots as they arrive.
    pub lead_ms: f32,
    /// How far a spectator's scene runs behind the snapshots. It is 0 for a player.
    pub interpolation_delay_ms: f32,
    /// How far the newest snapshot moved the predicted head.
    pub correction_px: f32,
    /// UDP payload sent after the handshake.
    pub sent_bytes: u64,
    /// UDP payload received after the handshake.
    pub received_bytes: u64,
    /// Snapshots decoded.
    pub snapshots: u64,
    /// Snapshots whose checksum matched.
    pub verified_snapshots: u64,
    /// Snapshots whose checksum did not match, or that could not be decoded.
    pub desyncs: u64,
}

pub(crate) fn milliseconds(time: Duration) -> f32 {
    time.as_secs_f32() * 1000.0
}

fn status_of(client: &Client) -> KraitStatus {
    KraitStatus {
        size: size::<KraitStatus>(),
        state: match client.status() {
            Status::Joined => KraitState::Joined,
            Status::Reconnecting => KraitState::Reconnecting,
            Status::Closed => KraitState::Closed,
            _ => KraitState::Connecting,
        },
        player: player_to_c(client.player()),
        server_key: client.server_key().map_or([0; _], |key| c_text(&key.to_string())),
        spectator: (client.role() == Some(Role::Spectator)).into(),
        reserved: [0; _],
    }
}

fn rules_of(client: &Client) -> Outcome<KraitRules> {
    let rules = client.rules().ok_or_else(|| KraitResult::NotJoined.because("the rules come on joining"))?;
    Ok(KraitRules {
        size: size::<KraitRules>(),
        world: rules.world,
        tick_rate: rules.tick_rate.into(),
        speed: rules.speed.into(),
        boost_speed: rules.boost_speed.into(),
        boost_min_score: rules.boost_min_score.into(),
        segment_spacing: rules.segment_spacing.into(),
        max_segments: rules.max_segments.into(),
        pivot_steering: (rules.steering == SteeringMode::Pivot).into(),
        reserved: [0; _],
    })
}

fn stats_of(client: &Client) -> KraitStats {
    let stats = client.stats();
    KraitStats {
        size: size::<KraitStats>(),
        rtt_ms: milliseconds(stats.rtt),
        jitter_ms: milliseconds(stats.jitter),
        loss_up: stats.loss_up,
        loss_down: stats.loss_down,
        lead_ms: milliseconds(stats.lead),
        interpolation_delay_ms: milliseconds(stats.interpolation_delay),
        correction_px: stats.correction_px,
        sent_bytes: stats.sent_bytes,
        received_bytes: stats.received_bytes,
        snapshots: stats.snapshots,
        verified_snapshots: stats.verified_snapshots,
        desyncs: stats.desyncs,
    }
}

/// Tells where the client stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_status(
    client: Option<&mut KraitClient>,
    status: *mut KraitStatus,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe { write_struct(status, "status", || Ok(status_of(&client.inner))) })
}

/// Gives the room's rules, or NOT_JOINED before the first JOINED event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_rules(
    client: Option<&mut KraitClient>,
    rules: *mut KraitRules,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe { write_struct(rules, "rules", || rules_of(&client.inner)) })
}

/// Tells how the connection is doing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_stats(
    client: Option<&mut KraitClient>,
    stats: *mut KraitStats,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe { write_struct(stats, "stats", || Ok(stats_of(&client.inner))) })
}
