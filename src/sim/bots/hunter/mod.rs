//! Hunters: bots that look ahead, to cut other snakes off and never be shut in.
//!
//! A decision has three steps. The hunter notes its [surroundings]. Every few decisions it maps them to a small
//! board and [searches](board_search) that, which says where the open ground is. Then it plays a few
//! [manoeuvres](manoeuvre) ahead with the game's own physics, each a [rollout], and starts the one that goes best.
//!
//! All work is bounded by counts, never by a clock, so a seed still gives one game.

mod board_search;
mod manoeuvre;
mod outline_distance;
mod prey_model;
mod rollout;
mod surroundings;

use std::fmt;

use krait_proto::Steering;
use rayon::prelude::*;

use crate::profile::{self, Phase};
use crate::settings::BotRules;
use crate::sim::world::World;
use board_search::Advice;
use krait_tactics::Searcher;
use manoeuvre::Manoeuvre;
use rollout::{Outcome, RolloutRunner};
use surroundings::Surroundings;

const QUARTER_TURN: i32 = 0x4000;
/// Hunters that share one [`Workspace`], and so one thread.
const HUNTERS_PER_TASK: usize = 32;
/// In this many decisions a head crosses about one cell of the board.
const DECISIONS_PER_SEARCH: u64 = 4;

/// The hunters of a world.
pub struct Hunters {
    hunters: Vec<Hunter>,
    workspaces: Vec<Workspace>,
    ticks_per_decision: u64,
}

struct Hunter {
    slot: u32,
    /// The result of its last search.
    advice: Option<Advice>,
    /// What it decided in this tick, if that was its turn.
    decision: Option<Steering>,
}

/// Memory for deciding. No decision depends on what an earlier one left in it.
struct Workspace {
    surroundings: Surroundings,
    searcher: Searcher,
    runner: RolloutRunner,
}

impl Hunters {
    pub fn new(world: &World, rules: &BotRules, slots: impl Iterator<Item = u32>) -> Self {
        let hunters = Vec::from_iter(slots.map(|slot| Hunter { slot, advice: None, decision: None }));
        let workspace = |_| Workspace {
            surroundings: Surroundings::new(world.rules()),
            searcher: board_search::searcher(),
            runner: RolloutRunner::new(world.rules()),
        };
        Self {
            workspaces: (0..hunters.len().div_ceil(HUNTERS_PER_TASK)).map(workspace).collect(),
            hunters,
            ticks_per_decision: rules.ticks_per_decision.into(),
        }
    }

    /// Decides for the hunters whose turn it is.
    pub fn think(&mut self, world: &World) {
        let tasks = (&mut self.workspaces, self.hunters.par_chunks_mut(HUNTERS_PER_TASK));
        tasks.into_par_iter().for_each(|(workspace, hunters)| {
            let _task = profile::task(Phase::Think);
            for &mut Hunter { slot, ref mut advice, ref mut decision } in hunters {
                // Each has its own offset, which spreads decisions and searches evenly over the ticks.
                let clock = world.tick() + u64::from(slot);
                *decision = None;
                if !world.snakes().is_alive(slot) {
                    *advice = None;
                } else if clock.is_multiple_of(self.ticks_per_decision) {
                    let search = (clock / self.ticks_per_decision).is_multiple_of(DECISIONS_PER_SEARCH);
                    *decision = Some(workspace.decide(world, slot, search, advice));
                }
            }
        });
    }

    /// The slots that the last [`Self::think`] decided for, with their new steering.
    pub fn decisions(&self) -> impl Iterator<Item = (u32, Steering)> {
        self.hunters.iter().filter_map(|hunter| Some((hunter.slot, hunter.decision?)))
    }
}

impl fmt::Debug for Hunters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hunters").field("count", &self.hunters.len()).finish_non_exhaustive()
    }
}

impl Workspace {
    fn decide(&mut self, world: &World, slot: u32, search: bool, advice: &mut Option<Advice>) -> Steering {
        self.surroundings.observe(world, slot);
        if search {
            *advice = board_search::advise(&self.surroundings, &mut self.searcher);
        }
        let (surroundings, advice, runner) = (&self.surroundings, *advice, &mut self.runner);
        let mut best = runner.run(surroundings, advice, Manoeuvre::FORAGE);
        let mut better = |best: Outcome, manoeuvre: Manoeuvre| {
            let tried = runner.run(surroundings, advice, manoeuvre);
            if tried.worth > best.worth { tried } else { best }
        };

        let urgent = advice.is_some_and(|advice| advice.urgent);
        for boost in [false, true] {
            if (urgent || !best.safe) && (surroundings.may_boost || !boost) {
                best = Manoeuvre::escapes(surroundings, boost).fold(best, &mut better);
            }
        }
        if let Some(prey) = surroundings.prey() {
            best = Manoeuvre::attacks(surroundings, prey).fold(best, better);
        }
        best.manoeuvre.steering(
            surroundings,
            0,
            &surroundings.motion,
            surroundings.prey().map(|prey| &prey.motion),
        )
    }
}
