//! The decoded snapshots that are still of use, as baselines or to draw from.

use std::borrow::Borrow;

use crate::Rules;
use crate::bits::{BitReader, Malformed};
use crate::geometry::Area;
use crate::prefetch::preload_all;
use crate::rules::RulesExt;
use crate::snapshot::{self, BASELINE_LIFE_MS, Format, Limits, Pellet, Version, View, v2};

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
    /// Room for every snapshot of a baseline's life, and a few more.
    max_views: usize,
    format: Format,
    /// `None` under payload version 1.
    decoder: Option<v2::Decoder>,
    /// Whether its views must have their pellets. Version 2 keeps them apart, and can skip that copy.
    pub lists_pellets: bool,
}

impl Replica {
    pub fn new(rules: &Rules, version: Version) -> Self {
        Self {
            kept: Vec::new(),
            unused: 0,
            last_baseline: 0,
            baseline_life_ticks: rules.ticks(BASELINE_LIFE_MS).into(),
            max_views: (rules.ticks(BASELINE_LIFE_MS) / u32::from(rules.ticks_per_snapshot)) as usize + 8,
            lists_pellets: true,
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

    /// Visits the pellets in `area`, and some around it.
    #[inline]
    pub fn pellets_in(&self, area: Area, visit: impl FnMut(Pellet)) {
        match &self.decoder {
            Some(decoder) => decoder.pellets_in(area, visit),
            None => self.newest().iter().flat_map(|view| &view.pellets).copied().for_each(visit),
        }
    }

    pub fn preload_views(&self) {
        preload_all(&self.kept[..]);
    }

    /// Loads the next snapshot's likely baseline, and the buffer that it will go into.
    fn preload_lists(&self) {
        self.decoder.iter().for_each(v2::Decoder::preload);
        [self.kept.last(), self.kept.first()]
            .into_iter()
            .flatten()
            .for_each(|kept| kept.view.preload_lists());
        self.newest().into_iter().for_each(View::preload_necks);
    }

    /// Whether its views have pellets at their resting places, and leave their drift to be derived.
    pub fn omits_drift(&self) -> bool {
        self.decoder.is_some()
    }

    /// Whether a pellet's id tells its kind. A server of version 1 may give any id to any pellet.
    pub fn has_pellet_kinds(&self) -> bool {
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
        self.preload_lists();
        let bits = &mut BitReader::new(snapshot);
        self.decoder.as_mut().map_or(Ok(()), |decoder| decoder.read_pellets(bits, &self.format))?;
        let baseline = snapshot::read_baseline_age(bits)?.map(|age| sequence.wrapping_sub(age.into()));
        self.last_baseline = baseline.unwrap_or(self.last_baseline);
        let newest_tick = self.newest().map_or(0, |view| view.header.tick);
        self.retire(newest_tick, drawn_tick);

        let mut view = self.take_buffer();
        self.hand_nodes_over(&mut view);
        if let Err(malformed) = self.decode((snapshot, bits), baseline, &mut view) {
            // The last good view can still be drawn.
            self.hand_nodes_over(&mut view);
            return Err(malformed);
        }
        Ok(&mut self.kept.push_mut(ReceivedView { sequence, view }).view)
    }

    /// From the newest view to `other`, or back, where they share one list.
    fn hand_nodes_over(&mut self, other: &mut View) {
        if let Some(newest) = self.kept.last_mut().filter(|_| self.decoder.is_some()) {
            std::mem::swap(&mut newest.view.nodes, &mut other.nodes);
        }
    }

    /// `bits` have been read up to the header of the `snapshot`.
    fn decode(
        &mut self,
        (snapshot, bits): (&[u8], &mut BitReader),
        baseline: Option<u64>,
        view: &mut View,
    ) -> Result<(), Malformed> {
        let (views, nothing) = (&self.kept[self.unused..], View::default());
        let baseline = match baseline {
            Some(baseline) => {
                let kept = views.iter().rfind(|kept| kept.sequence == baseline);
                &kept.ok_or(Malformed("a snapshot builds on one that never arrived"))?.view
            }
            None => &nothing,
        };
        match &mut self.decoder {
            Some(decoder) => {
                decoder.read_snapshot(
                    bits,
                    baseline,
                    views.iter().map(|kept| &kept.view),
                    &self.format,
                    view,
                )?;
                if self.lists_pellets {
                    decoder.list_pellets(view);
                }
            }
            None => snapshot::decode(snapshot, baseline, &self.format, view)?,
        }
        if views.last().is_some_and(|newest| view.header.tick < newest.view.header.tick) {
            return Err(Malformed("the server's tick went backward"));
        }
        Ok(())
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
        } else if self.kept.len() == self.max_views {
            // No ack has got through for long. The next baseline is the present one, or a recent view.
            self.kept.remove(usize::from(self.kept[0].sequence == self.last_baseline)).view
        } else {
            View::default()
        }
    }
}
