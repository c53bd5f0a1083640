//! Rules that are each in range, but together could not be played.
//!
//! These checks are not in [`Rules::check`], to which a client also holds the servers of earlier releases.

use krait_proto::client::Options;
use krait_proto::geometry::IVec2;
use krait_proto::motion::{Motion, Physics};
use krait_proto::rules::{RuleErrorExt, RulesExt};
use krait_proto::{Heading, RuleError, Rules, Steering};

use super::SettingsError;

pub(super) fn check_snapshot_interval(rules: &Rules) -> Result<(), RuleError> {
    let timeout_ticks = rules.ticks(Options::default().timeout.as_millis() as u32);
    RuleError::within("ticks_per_snapshot", rules.ticks_per_snapshot.into(), 1..=timeout_ticks - 1)
        .map_err(|error| error.because("at this `tick_rate`, clients would time out between snapshots"))
}

/// Headings are whole numbers, so a tick's turn can round down to nothing.
pub(super) fn check_turning(rules: &Rules, spawn_score: u32) -> Result<(), SettingsError> {
    let (mut motion, radius) =
        (Motion::new(IVec2::ZERO, Heading::UP), rules.radius(rules.segments(spawn_score)));
    Physics::new(rules).step(&mut motion, Steering::new(Heading::LEFT, false), radius, false, |_| {});
    if motion.heading != Heading::UP {
        return Ok(());
    }
    let problem = format!(
        "is {}, too little for a new snake of radius {radius} to turn at all at this `tick_rate` and `min_radius`",
        rules.turn_rate
    );
    Err(SettingsError::Impossible { key: "rules.turn_rate".into(), problem })
}
