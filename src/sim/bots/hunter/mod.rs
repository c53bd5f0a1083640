//! Hunters: bots that look ahead, to cut other snakes off and never be shut in.
//!
//! A decision has three steps. The hunter [surveys](survey) what is near. Every few decisions it maps that to a
//! small [board] and searches it, which says where the open ground is. Then it [rehearses](rehearsal) a few
//! [manoeuvres](manoeuvre) with the game's own physics, and starts the one that goes best.
//!
//! All work is bounded by counts, never by a clock, so a seed still gives one game.

mod board;
mod manoeuvre;
mod outline;
mod prey;
mod rehearsal;
mod survey;

use std::fmt;

use krait_proto::Steering;
use rayon::prelude::*;

use super::BotRules;
use crate::profile::{self, Phase};
use crate::sim::world::World;
use board::Advice;
use krait_tactics::Searcher;
use manoeuvre::Manoeuvre;
use rehearsal::{Stage, Verdict};
use survey::Survey;

const QUARTER_TURN: i32 = 0x4000;
/// Hunters that share one [`Mind`], and so one thread.
const PACK: usize = 32;
/// In this many decisions a head crosses about one cell of the board.
const DECISIONS_PER_SEARCH: u64 = 4;

/// The minds of the snakes in a run of slots.
pub struct Hunters {
    first_slot: u32,
    /// For each hunter, the result of its last search.
    advice: Vec<Option<Advice>>,
    minds: Vec<Mind>,
    ticks_per_decision: u64,
}

/// Memory for deciding. No decision depends on what an earlier one left in it.
struct Mind {
    survey: Survey,
    searcher: Searcher,
    stage: Stage,
}

impl Hunters {
    pub fn new(world: &World, rules: &BotRules, first_slot: u32, count: u32) -> Self {
        let mind = |_| Mind {
            survey: Survey::new(world.rules()),
            searcher: board::searcher(),
            stage: Stage::new(world.rules()),
        };
        Self {
            first_slot,
            advice: vec![None; count as usize],
            minds: (0..(count as usize).div_ceil(PACK)).map(mind).collect(),
            ticks_per_decision: rules.ticks_per_decision.into(),
        }
    }

    /// How many slots they have.
    pub fn count(&self) -> u32 {
        self.advice.len() as u32
    }

    /// Updates the steering of the hunters whose turn it is. `steering` has an entry for each slot of the world.
    pub fn think(&mut self, world: &World, steering: &mut [Steering]) {
        let steering = &mut steering[self.first_slot as usize..][..self.advice.len()];
        let packs = (&mut self.minds, self.advice.par_chunks_mut(PACK), steering.par_chunks_mut(PACK));
        packs.into_par_iter().enumerate().for_each(|(pack, (mind, advice, steering))| {
            let _task = profile::task(Phase::Think);
            let slots = self.first_slot + (pack * PACK) as u32..;
            for (slot, (advice, steering)) in slots.zip(advice.iter_mut().zip(steering)) {
                // Each has its own phase, which spreads decisions and searches evenly over the ticks.
                let clock = world.tick() + u64::from(slot);
                if !world.snakes().is_alive(slot) {
                    *advice = None;
                } else if clock.is_multiple_of(self.ticks_per_decision) {
                    let search = (clock / self.ticks_per_decision).is_multiple_of(DECISIONS_PER_SEARCH);
                    *steering = mind.decide(world, slot, search, advice);
                }
            }
        });
    }
}

impl fmt::Debug for Hunters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hunters").field("count", &self.count()).finish_non_exhaustive()
    }
}

impl Mind {
    fn decide(&mut self, world: &World, slot: u32, search: bool, advice: &mut Option<Advice>) -> Steering {
        self.survey.take(world, slot);
        if search {
            *advice = board::advise(&self.survey, &mut self.searcher);
        }
        let (survey, advice, stage) = (&self.survey, *advice, &mut self.stage);
        let mut best = stage.rehearse(survey, advice, Manoeuvre::FORAGE);
        let mut better = |best: Verdict, manoeuvre: Manoeuvre| {
            let tried = stage.rehearse(survey, advice, manoeuvre);
            if tried.worth > best.worth { tried } else { best }
        };

        let urgent = advice.is_some_and(|advice| advice.urgent);
        for boost in [false, true] {
            if (urgent || !best.safe) && (survey.may_boost || !boost) {
                best = Manoeuvre::escapes(survey, boost).fold(best, &mut better);
            }
        }
        if let Some(prey) = survey.prey() {
            best = Manoeuvre::attacks(survey, prey).fold(best, better);
        }
        best.manoeuvre.steering(survey, 0, &survey.motion, survey.prey().map(|prey| &prey.motion))
    }
}
