//! A world as it is kept over a restart. These types are part of the state file: see `docs/restarts.md`.

use krait_proto::attributes::{Attributes, EffectKind, MAX_MAGNET_RADII, SPEED_PERCENT};
use krait_proto::game::{PELLET_KINDS, SKINS, pellet_kind};
use krait_proto::geometry::{FINE, HeadingExt, IVec2, to_fine};
use krait_proto::motion::Motion;
use krait_proto::random::mix;
use krait_proto::rules::RulesExt;
use krait_proto::{Heading, PlayerId, Rules, Steering, SteeringMode, Team};
use serde::{Deserialize, Serialize};

use super::{Head, Life, Owner, Parallelism, World};
use crate::settings::{ArenaRules, MAX_SLOTS};

/// Thousands of years at any rate, and far from any overflow.
const MAX_TICK: u64 = 1 << 48;
/// The longest that an effect or a dropped pellet can have left: a day.
const MAX_LEFT_MS: u32 = 86_400_000;
/// Rounding to pixels can put two nodes this much further apart than their spacing, or outside the walls.
const ROUNDING_PX: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SavedWorld {
    tick: u64,
    seed: u64,
    /// By slot, vacant ones included, so that no id is given out twice.
    generations: Vec<u16>,
    snakes: Vec<SavedSnake>,
    pellets: Vec<SavedPellet>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedSnake {
    slot: u32,
    player: Option<PlayerId>,
    skin: u8,
    score: u32,
    ghost: bool,
    /// These are as in a [`Motion`].
    position: [i32; 2],
    heading: u16,
    since_node: u16,
    since_pivot: u8,
    /// The pixel of the oldest node, and the step to each later one.
    tail: [i32; 2],
    steps: Vec<[i8; 2]>,
    team: Option<Team>,
    tag: [u8; 4],
    /// The amount and the ticks left of its speed, shield and magnet.
    effects: [Option<(u8, u32)>; 3],
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedPellet {
    pixel: [u32; 2],
    worth: u16,
    kind: u8,
    /// `None` for one that does not expire.
    ticks_left: Option<u32>,
}

impl World {
    pub(crate) fn save(&mut self) -> SavedWorld {
        // What those who have left since the last tick have dropped.
        self.food.land(self.tick, Parallelism::SERIAL);
        let pellets = self.food.pellets().map(|pellet| {
            let kind = pellet_kind(pellet.id);
            let ticks_left = pellet.ticks_left(self.tick).filter(|_| kind == 0);
            SavedPellet { pixel: pellet.pixel().as_uvec2().into(), worth: pellet.worth, kind, ticks_left }
        });
        SavedWorld {
            tick: self.tick,
            seed: self.constants.seed,
            generations: (0..self.snakes.slots()).map(|slot| self.snakes.id(slot).generation).collect(),
            snakes: self.snakes.living().map(|slot| self.save_snake(slot)).collect(),
            pellets: pellets.collect(),
        }
    }

    fn save_snake(&self, slot: u32) -> SavedSnake {
        let (snake, Owner { player, skin }) = (self.snakes.state(slot), self.snakes.owner(slot));
        let (nodes, (attributes, _)) = (snake.trail.nodes(), self.modifiers.attributes(slot));
        let steps = nodes
            .iter()
            .zip(nodes.iter().skip(1))
            .map(|(from, to)| (to - from).to_array().map(|px| px as i8));
        SavedSnake {
            slot,
            player,
            skin,
            score: snake.score,
            ghost: snake.ghost,
            position: snake.motion.position.into(),
            heading: snake.motion.heading.0,
            since_node: snake.motion.since_node,
            since_pivot: snake.motion.since_pivot,
            tail: nodes[0].into(),
            steps: steps.collect(),
            team: attributes.team(),
            tag: attributes.tag,
            effects: EffectKind::ALL.map(|kind| attributes.effect(kind, self.tick)),
        }
    }

    /// The rules may differ from those that it was saved under, but for the world, steering, tick rate and spacing.
    /// An error says what is wrong with `saved`.
    pub(in crate::sim) fn restore(
        saved: SavedWorld,
        rules: &Rules,
        arena: &ArenaRules,
        has_game: bool,
    ) -> Result<Self, String> {
        if saved.tick > MAX_TICK || saved.generations.len() > MAX_SLOTS as usize {
            return Err("its tick or its count of slots is impossible".into());
        }
        // The same seed would grow the same pellets again.
        let (slots, seed) = (saved.generations.len() as u32, mix(saved.seed ^ saved.tick));
        let mut world = Self::empty(rules, arena, slots, seed, has_game).starting_at(saved.tick);
        world
            .snakes
            .heads
            .iter_mut()
            .zip(saved.generations)
            .for_each(|(head, saved)| head.generation = saved);
        for snake in &saved.snakes {
            world
                .restore_snake(snake)
                .ok_or_else(|| format!("its snake in slot {} is impossible", snake.slot))?;
        }
        world.restore_food(&saved.pellets).ok_or("one of its pellets is impossible")?;
        Ok(world)
    }

    fn restore_snake(&mut self, saved: &SavedSnake) -> Option<()> {
        let (rules, slot, attributes) =
            (&self.constants.rules, saved.slot, saved.attributes(self.tick, self.rules())?);
        let is_vacant = slot < self.snakes.slots() && !self.snakes.is_alive(slot);
        let has_attributes = attributes != Attributes::default();
        (is_vacant && saved.skin < SKINS && (self.news.is_some() || !has_attributes)).then_some(())?;
        let (motion, nodes) = saved.body(rules)?;

        let index = self.snakes.index_of(slot);
        let mut head = Head {
            motion,
            life: if saved.ghost { Life::Ghost } else { Life::Solid },
            ..self.snakes.heads[index]
        };
        head.resize(saved.score, rules);
        let trail = &mut self.snakes.trails[index];
        trail.reset(nodes, rules);
        trail.trim(head.segments, rules, |_, _| {});
        // Under pivot steering, a body has at most one pivot for each segment.
        (trail.nodes().len() <= 2 * usize::from(head.segments) + 1).then_some(())?;
        self.bodies.set(slot, trail, true);
        self.snakes.occupy(head, saved.score, Owner { player: saved.player, skin: saved.skin });
        self.steer(slot, Steering::new(motion.heading, false));
        self.snake_points.minted += u64::from(saved.score);
        if saved.ghost {
            self.ghosts.add(head.id(), self.tick);
        }
        if has_attributes {
            self.set_attributes(slot, attributes);
        }
        Some(())
    }

    /// There are as many natural pellets afterwards as the settings now ask for.
    fn restore_food(&mut self, pellets: &[SavedPellet]) -> Option<()> {
        let (rules, tick) = (&self.constants.rules, self.tick);
        let is_possible = |pellet: &SavedPellet| {
            pellet.pixel.iter().all(|&px| px <= rules.world)
                && pellet.kind <= if self.news.is_some() { PELLET_KINDS } else { 0 }
                && (pellet.worth > 0 || pellet.kind > 0)
                && pellet.ticks_left <= Some(rules.ticks(MAX_LEFT_MS))
        };
        pellets.iter().all(is_possible).then_some(())?;
        let is_natural = |pellet: &SavedPellet| pellet.kind == 0 && pellet.ticks_left.is_none();
        let natural = pellets.iter().filter(|pellet| is_natural(pellet)).count() as u64;
        let wanted = u64::from(self.constants.arena.natural_pellets(rules.world));
        // They are listed in the order of the map, so a surplus is taken evenly from the whole list.
        let mut seen = 0;
        let kept = pellets.iter().filter(|pellet| {
            seen += u64::from(is_natural(pellet));
            !is_natural(pellet) || seen * wanted / natural > (seen - 1) * wanted / natural
        });
        self.food.fill(kept, tick, |food, &SavedPellet { pixel, worth, kind, ticks_left }| {
            let pixel = IVec2::from(pixel.map(|px| px as i32));
            match kind {
                0 => food.make_pellet(pixel, worth, ticks_left.map(|left| tick + u64::from(left))),
                _ => food.make_pellet_of_kind(pixel, worth, kind, tick),
            }
        });
        self.food.add_natural(wanted.saturating_sub(natural) as u32, tick);
        Some(())
    }
}

impl SavedSnake {
    /// Its head's motion and its nodes, if they make one body inside the walls.
    fn body(&self, rules: &Rules) -> Option<(Motion, Vec<IVec2>)> {
        let (position, heading) = (IVec2::from(self.position), Heading(self.heading));
        let is_inside = |point: IVec2, unit: i32, slack: i32| {
            point.min_element() >= -slack && point.max_element() <= rules.world as i32 * unit + slack
        };
        let mut nodes = vec![IVec2::from(self.tail)];
        for step in &self.steps {
            nodes.push(nodes.last()?.saturating_add(step.map(i32::from).into()));
        }
        let is_in_world =
            is_inside(position, FINE, 0) && nodes.iter().all(|&node| is_inside(node, 1, ROUNDING_PX as i32));
        (is_in_world && nodes.len() >= 2).then_some(())?;

        let motion = Motion {
            since_node: self.since_node,
            since_pivot: self.since_pivot,
            ..Motion::new(position, heading)
        };
        let head = krait_proto::geometry::to_pixel(position);
        let is_near = |(from, to): (&IVec2, &IVec2)| {
            from.chebyshev_distance(*to) <= u32::from(rules.segment_spacing) + ROUNDING_PX
        };
        let is_whole = nodes.iter().zip(nodes[1..].iter().chain([&head])).all(is_near);
        let is_square = heading == heading.squared_off() && position % FINE == IVec2::ZERO;
        // A longer neck would leave a gap behind the next node.
        let neck = position.chebyshev_distance(to_fine(*nodes.last()?)) as i32;
        let is_on_pace =
            (neck - FINE..i32::from(rules.segment_spacing) * FINE).contains(&self.since_node.into());
        (is_whole && is_on_pace && (is_square || rules.steering != SteeringMode::Pivot))
            .then_some((motion, nodes))
    }

    fn attributes(&self, tick: u64, rules: &Rules) -> Option<Attributes> {
        let mut attributes = Attributes::default();
        self.team.is_none_or(|team| team.0 < Team::COUNT).then_some(())?;
        attributes.set_team(self.team);
        attributes.tag = self.tag;
        let amounts = [SPEED_PERCENT, 1..=1, 1..=MAX_MAGNET_RADII];
        for ((kind, effect), amounts) in EffectKind::ALL.into_iter().zip(self.effects).zip(amounts) {
            if let Some((amount, left)) = effect {
                (amounts.contains(&amount) && left <= rules.ticks(MAX_LEFT_MS)).then_some(())?;
                attributes.set_effect(kind, amount, tick + u64::from(left));
            }
        }
        Some(attributes)
    }
}
