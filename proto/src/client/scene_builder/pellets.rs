//! Pellets between snapshots: drifting toward heads, and flying into mouths.

use std::borrow::Borrow;

use super::SceneInput;
use crate::client::pellet_predictor::is_near;
use crate::client::{Pellet, Point, Scene, Snake, Swallow};
use crate::geometry::Vec2;
use crate::snapshot::{self, View};
use crate::{PelletId, Rules, SnakeId};

/// How long a pellet takes to fly into a mouth.
pub(super) const SWALLOW_S: f32 = 0.15;
/// A pellet that vanishes this near to touching a head was eaten by it. Snapshots do not say so themselves.
const BITE_PX: f32 = 25.0;
/// The most pellets in flight at once. Any more just vanish.
pub(super) const MAX_FLIGHTS: usize = 1024;

#[derive(Clone, Copy, Debug)]
struct Flight {
    pellet: snapshot::Pellet,
    by: SnakeId,
    age_s: f32,
}

#[derive(Debug, Default)]
pub(super) struct PelletInterpolator {
    /// The ticks of the two views that `tracks` was made from.
    span: Option<(u64, u64)>,
    /// Each pellet of the first, and what it is in the second.
    tracks: Vec<(snapshot::Pellet, Option<snapshot::Pellet>)>,
    flights: Vec<Flight>,
    /// One view's pellets in order of id.
    index: Vec<snapshot::Pellet>,
}

impl PelletInterpolator {
    pub fn draw(&mut self, input: &SceneInput<impl Borrow<View>>, scene: &mut Scene) {
        let (rules, (next, share)) = (input.rules, input.next());
        if input.last_tick.is_none() {
            self.tracks.clear();
            self.flights.clear();
            self.span = None;
        }
        self.flights.retain_mut(|flight| {
            flight.age_s += input.elapsed_s;
            flight.age_s < SWALLOW_S
        });
        if self.span.replace((input.past().header.tick, next.header.tick)) != self.span {
            self.launch_vanished(input.past(), rules, &scene.snakes);
            self.sort(next);
            self.tracks.clear();
            self.tracks
                .extend(input.past().pellets.iter().map(|pellet| (*pellet, find(&self.index, pellet))));
        }

        scene.pellets.clear();
        for (pellet, later) in &self.tracks {
            let position = pellet.at.as_vec2().lerp(later.unwrap_or(*pellet).at.as_vec2(), share);
            scene.pellets.push(at_rest(pellet.id, pellet.worth, position, rules));
        }
        for Flight { pellet, by, age_s } in &self.flights {
            let pellet = at_rest(pellet.id, pellet.worth, pellet.at.as_vec2(), rules);
            let flying = scene.snake(*by).and_then(|snake| in_flight(pellet, snake, *age_s));
            scene.pellets.extend(flying);
        }
    }

    /// Sends the pellets that were drawn last and that `view` lacks toward the heads that ate them.
    fn launch_vanished(&mut self, view: &View, rules: &Rules, snakes: &[Snake]) {
        self.sort(view);
        for &(pellet, _) in &self.tracks {
            if self.flights.len() == MAX_FLIGHTS || find(&self.index, &pellet).is_some() {
                continue;
            }
            let gap_px = |snake: &Snake| snake.head.vector().distance(pellet.at.as_vec2()) - snake.radius;
            let eater =
                snakes.iter().filter(|snake| !snake.ghost).min_by(|a, b| gap_px(a).total_cmp(&gap_px(b)));
            let reach_px = f32::from(rules.pellet_radius(pellet.worth)) + BITE_PX;
            if let Some(eater) = eater.filter(|snake| gap_px(snake) < reach_px) {
                self.flights.push(Flight { pellet, by: eater.who.id, age_s: 0.0 });
            }
        }
    }

    fn sort(&mut self, view: &View) {
        self.index.clone_from(&view.pellets);
        self.index.sort_unstable_by_key(|pellet| pellet.id);
    }
}

/// The items that have `id`, from a list in order of id.
pub(super) fn with_id<T>(
    sorted: &[T],
    id: PelletId,
    id_of: impl Fn(&T) -> PelletId,
) -> impl Iterator<Item = &T> {
    let first = sorted.partition_point(|item| id_of(item) < id);
    sorted[first..].iter().take_while(move |item| id_of(item) == id)
}

fn find(sorted: &[snapshot::Pellet], pellet: &snapshot::Pellet) -> Option<snapshot::Pellet> {
    with_id(sorted, pellet.id, |other| other.id).find(|other| is_near(pellet.at.as_vec2(), other)).copied()
}

pub(super) fn at_rest(id: PelletId, worth: u16, position: Vec2, rules: &Rules) -> Pellet {
    Pellet {
        id,
        position: Point::at(position),
        radius: rules.pellet_radius(worth).into(),
        worth,
        swallowed: None,
        kind: 0,
    }
}

/// `None` once it is in the mouth.
pub(super) fn in_flight(pellet: Pellet, eater: &Snake, age_s: f32) -> Option<Pellet> {
    let progress = age_s / SWALLOW_S;
    let position = Point::at(pellet.position.vector().lerp(eater.head.vector(), progress));
    (progress < 1.0).then_some(Pellet {
        position,
        swallowed: Some(Swallow { by: eater.who.id, progress }),
        ..pellet
    })
}
