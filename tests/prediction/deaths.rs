//! Whether deaths look fair: how far the screen is from the server's verdict, either way.

use std::collections::VecDeque;

use krait_proto::client::{Death, Event, Point, Scene, Snake};
use krait_proto::link_emulator::Conditions;
use krait_proto::random::Random;
use krait_proto::{Cause, SnakeId, SteeringMode};

use crate::common::{Sim, ms, named, room_of};
use crate::scripts::{Script, Style, gap_px};
use crate::{STEPS_PER_FRAME, rough};

const PLAYERS: usize = 12;
const DEATHS: usize = 300;
/// More air than this at a death, or more overlap than this without one, looks unfair.
const UNFAIR_PX: f32 = 10.0;
/// Frames kept: more than the news of a death takes.
const KEPT_FRAMES: usize = 90;
/// A player who is alive this many frames after an overlap began has survived it.
const SURVIVAL_FRAMES: usize = 12;

/// What a player's screen showed in one frame.
struct Frame {
    head: Point,
    gaps: Vec<Gap>,
    /// Deep overlaps with solid snakes that began in it.
    new_overlaps: usize,
}

/// The air between the edge of the player's head and another snake. It is negative where they overlap.
struct Gap {
    other: SnakeId,
    px: f32,
    is_ghost: bool,
}

#[derive(Debug, Default)]
struct Verdicts {
    /// By another snake.
    deaths: usize,
    on_air: usize,
    /// Those that showed a hit, but on a snake that was drawn as a ghost.
    on_a_ghost: usize,
    overlaps_survived: usize,
}

/// One player's frames since they last spawned.
#[derive(Default)]
struct Screen {
    frames: VecDeque<Frame>,
    overlapped: Vec<SnakeId>,
}

impl Screen {
    fn show(&mut self, scene: &Scene, verdicts: &mut Verdicts) {
        let Some(own) = scene.own().filter(|own| !own.ghost) else { return };
        let gap = |other: &Snake| Gap {
            other: other.who.id,
            px: gap_px(own.head, own.radius, other),
            is_ghost: other.ghost,
        };
        let gaps = Vec::from_iter(scene.snakes.iter().filter(|other| !other.own).map(gap));
        let solid = || gaps.iter().filter(|gap| !gap.is_ghost);
        self.overlapped.retain(|&id| solid().any(|gap| gap.other == id && gap.px < 0.0));
        let before = self.overlapped.len();
        for gap in solid().filter(|gap| gap.px < -UNFAIR_PX) {
            if !self.overlapped.contains(&gap.other) {
                self.overlapped.push(gap.other);
            }
        }
        self.frames.push_back(Frame { head: own.head, gaps, new_overlaps: self.overlapped.len() - before });
        if self.frames.len() > KEPT_FRAMES {
            verdicts.overlaps_survived += self.frames.pop_front().unwrap().new_overlaps;
        }
    }

    fn judge(&mut self, death: &Death, verdicts: &mut Verdicts) {
        let (frames, place) = (std::mem::take(self).frames, death.impact.unwrap().head);
        let distance = |index: &usize| frames[*index].head.distance(place);
        let Some(fatal) = (0..frames.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) else {
            return;
        };
        let survived = frames.range(..fatal.saturating_sub(SURVIVAL_FRAMES));
        verdicts.overlaps_survived += survived.map(|frame| frame.new_overlaps).sum::<usize>();
        if let (Cause::Body | Cause::HeadOn, Some(killer)) = (death.cause, &death.killer) {
            let hit = frames[fatal].gaps.iter().find(|gap| gap.other == killer.id && gap.px <= UNFAIR_PX);
            verdicts.deaths += 1;
            verdicts.on_air += usize::from(hit.is_none());
            verdicts.on_a_ghost += usize::from(hit.is_some_and(|gap| gap.is_ghost));
        }
    }
}

/// Gives the deaths on air, those on a ghost, and the overlaps survived, for each 100 deaths.
fn unfair_percent(steering: SteeringMode, link: Conditions) -> [f32; 3] {
    let mut settings = room_of(6, 2500);
    (settings.steering, settings.arena.spawn_score, settings.rules.respawn_delay_ms) = (steering, 200, 200);
    let rules = settings.game_rules();
    let mut sim = Sim::new(settings, 1);
    (0..PLAYERS).for_each(|_| _ = sim.dial(named("Player"), link));
    let mut players = Vec::from_iter((0..PLAYERS).map(|number| {
        let style = [Style::Blind, Style::Careful, Style::Attacking][number % 3];
        (Script::new(style, Random::new(sim.seed, number as u64)), Screen::default())
    }));

    let (mut verdicts, mut step) = (Verdicts::default(), 0);
    while verdicts.deaths < DEATHS {
        assert!(sim.now < ms(3_600_000), "{verdicts:?}");
        step += 1;
        for (index, peer) in sim.peers.iter_mut().enumerate() {
            peer.frozen = (step + index) % STEPS_PER_FRAME != 0;
        }
        sim.step();
        for (peer, (script, screen)) in
            sim.peers.iter_mut().zip(&mut players).filter(|(peer, _)| !peer.frozen)
        {
            for event in peer.events.drain(..) {
                if let Event::Died(death) = event {
                    screen.judge(&death, &mut verdicts);
                    peer.session.respawn();
                }
            }
            let scene = peer.session.scene(sim.now);
            screen.show(scene, &mut verdicts);
            // It takes effect in the next frame, as a reaction to this one must.
            script.steer(scene, &rules).into_iter().for_each(|steering| peer.session.steer(steering));
        }
    }
    let percent @ [on_air, on_a_ghost, survived] =
        [verdicts.on_air, verdicts.on_a_ghost, verdicts.overlaps_survived]
            .map(|count| 100.0 * count as f32 / verdicts.deaths as f32);
    println!(
        "{steering:?}, round trip {:?}, loss {}: of {} deaths, {on_air:.1}% on air and {on_a_ghost:.1}% on a ghost; \
         {survived:.1}% overlaps survived",
        link.delay * 2,
        link.loss,
        verdicts.deaths,
    );
    percent
}

fn clean(round_trip_ms: u64) -> Conditions {
    Conditions { delay: ms(round_trip_ms / 2), ..Conditions::default() }
}

fn stays_within(round_trip_ms: u64, most_percent: f32) {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let [on_air, on_a_ghost, survived] = unfair_percent(steering, clean(round_trip_ms));
        assert!(on_air <= most_percent && survived <= most_percent);
        // It has no target, but overlaps must not be kept rare by making ghosts of all who are near.
        assert!(on_a_ghost < 20.0);
    }
}

#[test]
fn at_0_ms_at_most_2_percent_look_unfair() {
    stays_within(0, 2.0);
}

#[test]
fn at_80_ms_at_most_8_percent_look_unfair() {
    stays_within(80, 8.0);
}

#[test]
fn at_150_ms_at_most_20_percent_look_unfair() {
    stays_within(150, 20.0);
}

#[test]
#[ignore = "it takes minutes, and gives the manual's figures for links that have no target"]
fn on_worse_links_most_deaths_still_show_a_hit() {
    let rows =
        |steering| [rough(0), rough(80), rough(150), clean(300)].map(|link| unfair_percent(steering, link));
    let (free, pivot) = rayon::join(|| rows(SteeringMode::Free), || rows(SteeringMode::Pivot));
    assert!(free.iter().chain(&pivot).all(|[on_air, ..]| *on_air < 50.0));
}
