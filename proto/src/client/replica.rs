//! The decoded snapshots that are still of use, as baselines or to draw from.

use std::borrow::Borrow;

use crate::Rules;
use crate::bits::{BitReader, Malformed};
use crate::prefetch::prefetch_all;
use crate::rules::RulesExt;
use crate::snapshot::{self, BASELINE_LIFE_MS, Format, Limits, Version, View, v2};

/// Twice what 3 s of baselines take at 20 snapshots a second.
const MAX_VIEWS: usize = 128;

#[derive(Debug)]
pub(super) struct ReceivedView {
    /// The number of the datagram that it came in.
    sequence: u64,
    view: View,
}

impl Borrow<View> for ReceivedView {
    fn borrow(&self) -> &View {
        &self.view
    }
}

#[derive(Debug)]
pub(super) struct Replica {
    /// Oldest first. The first `unused` are only buffers, to decode into.
    kept: Vec<ReceivedView>,
    unused: usize,
    /// Baselines never go back, so no datagram before this one will be built on.
    last_baseline: u64,
    baseline_life_ticks: u64,
    format: Format,
    /// `None` under payload version 1.
    decoder: Option<v2::Decoder>,
}

impl Replica {
    pub fn new(rules: &Rules, version: Version) -> Self {
        Self {
            kept: Vec::new(),
            unused: 0,
            last_baseline: 0,
            baseline_life_ticks: rules.ticks(BASELINE_LIFE_MS).into(),
            format: Format::new(rules, Limits::CLIENT),
            decoder: (version == Version::Two).then(v2::Decoder::default),
        }
    }

    /// Oldest first.
    pub fn views(&self) -> &[ReceivedView] {
        &self.kept[self.unused..]
    }

    #[inline]
    pub fn newest(&self) -> Option<&View> {
        self.views().last().map(|kept| &kept.view)
    }

    /// The first step in loading what the next snapshot needs.
    pub fn prefetch_views(&self) {
        prefetch_all(&self.kept[..]);
    }

    /// The second step: its likely baseline, and the buffer that it will go into.
    pub fn prefetch_lists(&self) {
        self.decoder.iter().for_each(v2::Decoder::prefetch);
        [self.kept.last(), self.kept.first()]
            .into_iter()
            .flatten()
            .for_each(|kept| kept.view.prefetch_lists());
    }

    /// Whether its views have pellets at their resting places, and leave their drift to be derived.
    pub fn omits_drift(&self) -> bool {
        self.decoder.is_some()
    }

    /// Takes what is still of use from a payload that a later one has overtaken.
    pub fn add_late(&mut self, payload: &[u8]) -> Result<(), Malformed> {
        self.decoder
            .as_mut()
            .map_or(Ok(()), |decoder| decoder.read_pellets(&mut BitReader::new(payload), &self.format))
    }

    /// Decodes the newest snapshot so far. What is needed to draw `drawn_tick` and later ones stays.
    pub fn add(&mut self, sequence: u64, snapshot: &[u8], drawn_tick: u64) -> Result<&mut View, Malformed> {
        let bits = &mut BitReader::new(snapshot);
        self.decoder.as_mut().map_or(Ok(()), |decoder| decoder.read_pellets(bits, &self.format))?;
        let baseline = snapshot::read_baseline_age(bits)?.map(|age| sequence.wrapping_sub(age.into()));
        self.last_baseline = baseline.unwrap_or(self.last_baseline);
        let newest_tick = self.newest().map_or(0, |view| view.header.tick);
        self.retire(newest_tick, drawn_tick);

        let mut view = self.take_buffer();
        let nothing = View::default();
        let baseline = match baseline {
            Some(baseline) => {
                let kept = self.kept[self.unused..].iter().rfind(|kept| kept.sequence == baseline);
                &kept.ok_or(Malformed("a snapshot builds on one that never arrived"))?.view
            }
            None => &nothing,
        };
        match &mut self.decoder {
            Some(decoder) => decoder.read_snapshot(bits, baseline, &self.format, &mut view)?,
            None => snapshot::decode(snapshot, baseline, &self.format, &mut view)?,
        }
        if view.header.tick < newest_tick {
            return Err(Malformed("the server's tick went backward"));
        }
        Ok(&mut self.kept.push_mut(ReceivedView { sequence, view }).view)
    }

    fn retire(&mut self, newest_tick: u64, drawn_tick: u64) {
        while let [oldest, next, ..] = self.views() {
            let expired = oldest.view.header.tick + self.baseline_life_ticks < newest_tick;
            if !expired && (oldest.sequence >= self.last_baseline || next.view.header.tick > drawn_tick) {
                break;
            }
            self.unused += 1;
        }
    }

    fn take_buffer(&mut self) -> View {
        if self.unused > 0 {
            // A spell of lost acks leaves many buffers behind; two are enough.
            let surplus = self.unused.saturating_sub(3);
            self.kept.drain(..surplus);
            self.unused -= surplus + 1;
            self.kept.remove(0).view
        } else if self.kept.len() == MAX_VIEWS {
            // No ack has got through for long. The next baseline is the present one, or a recent view.
            self.kept.remove(usize::from(self.kept[0].sequence == self.last_baseline)).view
        } else {
            View::default()
        }
    }
}
