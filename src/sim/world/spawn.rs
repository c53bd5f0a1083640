//! New snakes: finding a safe place, and the time that they spend there as ghosts.

use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, to_fine};
use krait_proto::motion::Motion;
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::{Heading, SnakeId, SteeringMode};

use super::{Life, Owner, Status, World};
use crate::settings::{RUN_UP_PX, WALL_GAP_PX, body_px};

/// Places tried before settling for the clearest. In the default room about one in six is clear.
const TRIES: u32 = 64;
/// The lane ahead of a head that a spawn stays out of: about two seconds of boosting long.
const LANE_PX: i32 = 700;
const LANE_HALF_WIDTH_PX: i32 = 80;
/// A body is tested for clearance at points this far apart.
const PROBE_PX: i32 = 64;

/// A new snake, lying straight behind its head.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// In pixels.
    pub head: IVec2,
    pub heading: Heading,
    pub score: u32,
    pub ghost: bool,
}

impl World {
    /// Puts a ghost into a vacant slot, somewhere safe.
    pub fn spawn(&mut self, slot: u32, owner: Owner) -> SnakeId {
        let stream =
            u64::from(slot) << 32 | u64::from(self.snakes.id(slot).generation) << 16 | self.tick & 0xffff;
        let mut random = Random::new(self.laws.seed, stream);
        let enough_px = i32::from(self.laws.arena.spawn_clearance);
        let mut best = (i32::MIN, self.propose(&mut random));
        let mut placement = best.1;
        for _ in 0..TRIES {
            let clearance_px = self.clearance_px(&placement, best.0, enough_px);
            if clearance_px > best.0 {
                best = (clearance_px, placement);
            }
            if clearance_px >= enough_px {
                break;
            }
            placement = self.propose(&mut random);
        }
        self.place(slot, owner, best.1)
    }

    /// Puts a snake into a vacant slot, exactly there.
    pub fn place(&mut self, slot: u32, owner: Owner, placement: Placement) -> SnakeId {
        let Placement { head, heading, score, ghost } = placement;
        let (index, snakes, rules) = (slot as usize, &mut self.snakes, &self.laws.rules);
        assert!(!snakes.is_alive(slot), "slot {slot} is taken");
        let life = if ghost { Life::Ghost } else { Life::Solid };
        let mut status =
            Status { life, generation: snakes.id(slot).generation.wrapping_add(1), ..Status::default() };
        status.resize(score, rules);
        let node = |behind: u16| head - heading.offset(i32::from(behind) * i32::from(rules.segment_spacing));
        snakes.trail[index].reset((0..status.segments).rev().map(node), rules);
        snakes.status[index] = status;
        snakes.motion[index] = Motion::new(to_fine(head), heading);
        snakes.score[index] = score;
        snakes.owner[index] = owner;
        snakes.boost_leftover[index] = 0;
        snakes.alive += 1;
        self.bodies.set(slot, &snakes.trail[index], true);
        self.ledger.minted += u64::from(score);
        if ghost {
            self.ghosts.push((slot, self.tick));
            self.clearances[index] = 0;
        } else {
            // Clearances allow for ghosts, but not for something solid from nowhere.
            self.clearances.fill(0);
        }
        snakes.id(slot)
    }

    /// A random place whose whole body and run-up are inside the walls.
    fn propose(&self, random: &mut Random) -> Placement {
        let (rules, score) = (&self.laws.rules, self.laws.arena.spawn_score);
        let heading = Heading(random.bits() as u16);
        let heading = if rules.steering == SteeringMode::Pivot { heading.squared_off() } else { heading };
        let (ahead, behind) = (heading.offset(RUN_UP_PX), -heading.offset(body_px(rules, score)));
        let (min, max) =
            (WALL_GAP_PX - ahead.min(behind), rules.world as i32 - WALL_GAP_PX - ahead.max(behind));
        let head = IVec2::new(random.between(min.x, max.x), random.between(min.y, max.y));
        Placement { head, heading, score, ghost: true }
    }

    /// At least how far a placement is from every snake, up to `enough_px`; half of that if it is in a head's
    /// lane. It gives up as soon as the answer is no better than `to_beat_px`.
    fn clearance_px(&self, placement: &Placement, to_beat_px: i32, enough_px: i32) -> i32 {
        let body_px = body_px(&self.laws.rules, placement.score);
        let probes = || {
            let behind =
                (0..=(body_px + PROBE_PX - 1) / PROBE_PX).map(|probe| (probe * PROBE_PX).min(body_px));
            behind.map(|px| placement.head - placement.heading.offset(px))
        };
        let doubt_px = self.bodies.cover_px() + PROBE_PX / 2;
        let mut clearance_px = enough_px;
        for probe in probes() {
            clearance_px = self.bodies.nearest_stranger(probe, u32::MAX, clearance_px + doubt_px) - doubt_px;
            if clearance_px <= to_beat_px {
                return clearance_px;
            }
        }
        if self.crosses_a_lane(placement, body_px, probes) {
            clearance_px - enough_px / 2 - 1
        } else {
            clearance_px
        }
    }

    fn crosses_a_lane<I: Iterator<Item = IVec2>>(
        &self,
        placement: &Placement,
        body_px: i32,
        probes: impl Fn() -> I,
    ) -> bool {
        let tail = placement.head - placement.heading.offset(body_px);
        let area = Area { min: placement.head.min(tail), max: placement.head.max(tail) };
        let (area, mut crosses, mut last) = (area.grown(LANE_PX + self.bodies.cover_px()), false, u32::MAX);
        self.bodies.scan(area, |marker| {
            if crosses
                || !area.contains(marker.at)
                || std::mem::replace(&mut last, marker.slot()) == marker.slot()
            {
                return;
            }
            let (head, way) =
                (self.snakes.head(last), self.snakes.motion[last as usize].heading.offset(FINE));
            crosses = probes().map(|probe| probe - head).any(|offset| {
                (0..LANE_PX * FINE).contains(&way.dot(offset))
                    && way.perp_dot(offset).abs() < LANE_HALF_WIDTH_PX * FINE
            });
        });
        crosses
    }

    /// A ghost whose time is up turns solid once it touches nobody, or in the end is placed afresh.
    pub(super) fn settle_ghosts(&mut self) {
        let rules = &self.laws.rules;
        let (least, most) =
            (rules.ticks(self.laws.arena.ghost_ms), rules.ticks(self.laws.arena.ghost_limit_ms));
        let due = self.ghosts.partition_point(|&(_, born)| self.tick - born >= least.into());
        let mut waiting = 0;
        for index in 0..due {
            let (slot, born) = self.ghosts[index];
            let touching = self.touches_anyone(slot);
            if touching && self.tick - born < most.into() {
                self.ghosts[waiting] = (slot, born);
                waiting += 1;
                continue;
            }
            // Solid either way, so that `vacate` leaves the list alone while it is being walked.
            self.snakes.status[slot as usize].life = Life::Solid;
            if touching {
                self.vacate(slot);
                self.spawn(slot, self.snakes.owner[slot as usize]);
            }
        }
        self.ghosts.drain(waiting..due);
    }

    /// Whether any part of a snake touches any part of another, ghosts included.
    fn touches_anyone(&self, slot: u32) -> bool {
        let (snakes, rules) = (&self.snakes, &self.laws.rules);
        let (radius, nodes) = (snakes.status[slot as usize].radius, snakes.trail[slot as usize].nodes());
        let reach_px = rules.contact_px(radius, self.laws.thickest()) + self.bodies.cover_px();
        let parts = || nodes.iter().map(|&node| to_fine(node)).chain([snakes.motion[slot as usize].position]);
        let head = snakes.head(slot);
        let bounds = nodes.iter().fold(Area::square(head, 0), |area, &node| Area {
            min: area.min.min(node),
            max: area.max.max(node),
        });

        let (area, mut touches) = (bounds.grown(reach_px), false);
        self.bodies.scan(area, |marker| {
            if !touches && marker.slot() != slot && area.contains(marker.at) {
                let contact_px = rules.contact_px(radius, snakes.status[marker.slot() as usize].radius);
                let around = Area::square(to_fine(marker.at), reach_px * FINE);
                let mut near = parts().filter(|&part| around.contains(part));
                touches =
                    near.any(|part| marker.nearest_part(part, snakes) < i64::from(contact_px * FINE).pow(2));
            }
        });
        touches
    }
}
