//! Hunters: bots that look ahead, to cut other snakes off and never be shut in.
//!
//! A hunter notes its [surroundings], as far as its [skill] allows. It plays a few [manoeuvres](manoeuvre) ahead with
//! the game's own physics, each a [rollout], and starts the one that goes best. The most skilled first
//! [search](reply_search) for replies that would punish it.
//!
//! All work is bounded by counts, never by a clock, so a seed still gives one game.

mod manoeuvre;
mod outline_distance;
mod prey_model;
mod reply_search;
mod rollout;
mod skill;
mod surroundings;
mod way_out;

use std::fmt;

use krait_proto::Steering;
use rayon::prelude::*;

use crate::profile::{self, Phase};
use crate::settings::BotRules;
use crate::sim::world::World;
use manoeuvre::Manoeuvre;
use reply_search::ReplySearch;
use rollout::{Outcome, RolloutRunner};
pub use skill::Skill;
use surroundings::Surroundings;

const QUARTER_TURN: i32 = 0x4000;
/// Hunters that share one [`Workspace`], and so one thread.
const HUNTERS_PER_TASK: usize = 32;
/// What each pixel of a move's [risk](ReplySearch::risk) is worth, in points of score.
const WORTH_OF_RISK: f32 = -0.4;

/// The hunters of a world.
pub struct Hunters {
    hunters: Vec<Hunter>,
    workspaces: Vec<Workspace>,
    ticks_per_decision: u64,
}

struct Hunter {
    slot: u32,
    skill: Skill,
    /// What it decided in this tick, if that was its turn.
    decision: Option<Steering>,
}

/// Memory for deciding. No decision depends on what an earlier one left in it.
struct Workspace {
    surroundings: Surroundings,
    runner: RolloutRunner,
    search: ReplySearch,
    /// The manoeuvres that have been rolled out in this decision.
    outcomes: Vec<Outcome>,
}

impl Hunters {
    pub fn new(world: &World, rules: &BotRules, slots: impl Iterator<Item = (u32, Skill)>) -> Self {
        let hunters = Vec::from_iter(slots.map(|(slot, skill)| Hunter { slot, skill, decision: None }));
        let workspace = |_| Workspace {
            surroundings: Surroundings::new(world.rules()),
            runner: RolloutRunner::new(world.rules()),
            search: ReplySearch::new(world.rules()),
            outcomes: Vec::with_capacity(Manoeuvre::MOST),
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
            for hunter in hunters {
                // Each has its own offset, which spreads decisions evenly over the ticks.
                let is_due = (world.tick() + u64::from(hunter.slot)).is_multiple_of(self.ticks_per_decision);
                hunter.decision = (is_due && world.snakes().is_alive(hunter.slot))
                    .then(|| workspace.decide(world, hunter.slot, hunter.skill));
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
    fn decide(&mut self, world: &World, slot: u32, skill: Skill) -> Steering {
        let Self { surroundings, runner, search, outcomes } = self;
        surroundings.observe(world, slot, skill);
        let (surroundings, way_out) = (&*surroundings, way_out::find(surroundings));
        let mut run = |manoeuvre| runner.run(surroundings, way_out, manoeuvre);

        outcomes.clear();
        outcomes.extend(Manoeuvre::peaceful(surroundings).map(&mut run));
        let mut boosts = [false, true].into_iter().filter(|&boost| surroundings.may_boost || !boost);
        while (way_out.is_some() || !best(outcomes).safe)
            && let Some(boost) = boosts.next()
        {
            outcomes.extend(Manoeuvre::escapes(surroundings, boost).map(&mut run));
        }
        if let Some(prey) = surroundings.prey() {
            let attacks = Manoeuvre::attacks(surroundings, prey).map(&mut run);
            outcomes.extend(attacks.filter(|attack| attack.safe || !surroundings.is_cautious));
        }
        if !skill.searches {
            return best(outcomes).steering;
        }

        search.begin(surroundings);
        if search.risk(surroundings, best(outcomes).steering) == 0 {
            return best(outcomes).steering;
        }
        outcomes.extend(boosts.flat_map(|boost| Manoeuvre::escapes(surroundings, boost)).map(run));
        outcomes.sort_unstable_by(|one, other| other.worth.total_cmp(&one.worth));
        let mut chosen = (f32::MIN, outcomes[0].steering);
        for outcome in outcomes.iter() {
            // Risk only lowers a worth, so none of the rest can do better.
            if outcome.worth <= chosen.0 {
                break;
            }
            let worth = outcome.worth + WORTH_OF_RISK * search.risk(surroundings, outcome.steering) as f32;
            if worth > chosen.0 {
                chosen = (worth, outcome.steering);
            }
        }
        chosen.1
    }
}

/// The first of those that are worth the most.
fn best(outcomes: &[Outcome]) -> &Outcome {
    outcomes
        .iter()
        .fold(&outcomes[0], |best, outcome| if outcome.worth > best.worth { outcome } else { best })
}
