//! What players see through a bad link. `--nocapture` prints the distributions.

#[path = "../common/mod.rs"]
mod common;
mod deaths;
mod player;
mod scenes;
mod scripts;
mod timing;

use std::time::Duration;

use common::{Sim, ms, named, room_of};
use krait_proto::SteeringMode;
use krait_proto::link_emulator::Conditions;
use krait_proto::random::Random;
use player::{Findings, History, Player};

const PLAYERS: usize = 8;
const STEPS_PER_FRAME: usize = 4;
const PLAY: Duration = Duration::from_secs(60);

/// Each way, a datagram is up to 30 ms early or late, and 5% are lost.
fn rough(round_trip_ms: u64) -> Conditions {
    Conditions { delay: ms(round_trip_ms / 2), jitter: ms(30), loss: 0.05, ..Conditions::default() }
}

/// Plays in a room as dense as the default one. A client touches the network only in its frames, as a game does.
fn play(steering: SteeringMode, link: Conditions) -> (Findings, History) {
    let mut settings = room_of(30, 4000);
    // Enough to boost on for a while, but not for ever.
    (settings.steering, settings.arena.spawn_score) = (steering, 100);
    let rules = settings.game_rules();
    let mut sim = Sim::new(settings, 1);
    (0..PLAYERS).for_each(|_| _ = sim.dial(named("Player"), link));
    sim.run_until(ms(10_000), "all to join", |sim| {
        sim.peers.iter().all(|peer| peer.session.view().is_some())
    });
    let mut players: Vec<_> = (0..PLAYERS).map(|n| Player::new(Random::new(sim.seed, n as u64))).collect();

    let (mut findings, mut history, end) = (Findings::default(), History::new(), sim.now + PLAY);
    for step in 0.. {
        for (index, (peer, player)) in sim.peers.iter_mut().zip(&mut players).enumerate() {
            peer.frozen = (step + index) % STEPS_PER_FRAME != 0;
            if !peer.frozen {
                player.steer(&mut peer.session, &rules);
            }
        }
        let last_tick = sim.world().tick();
        sim.step();
        let (tick, snakes) = (sim.world().tick(), sim.world().frame());
        if tick > last_tick {
            history.extend(
                snakes.living().map(|slot| ((snakes.snake(slot).id, tick), *snakes.snake(slot).motion)),
            );
        }
        for (peer, player) in sim.peers.iter_mut().zip(&mut players).filter(|(peer, _)| !peer.frozen) {
            player.look(&mut peer.session, sim.now, &history, &mut findings);
        }
        if sim.now >= end {
            break;
        }
    }
    (findings, history)
}

fn meets_the_targets(steering: SteeringMode, link: Conditions) {
    let (mut found, history) = play(steering, link);
    let mut errors_px = found.errors_px(&history);
    let shown = found.turns_shown.percent(|shown| shown == 1.0);
    let near = errors_px.percent(|px| px <= 2.0);
    let smooth = found.other_steps.percent(|steps| steps <= 2.0);
    let unsnapped = found.own_steps.percent(|steps| steps <= 2.0);
    println!(
        "{steering:?}, round trip {:?}, loss {}; p50 / p99 / p99.9 / max
  turns shown in the next frame  {shown:.2}% of {}
  predicted head within 2 px     {near:.2}% of {}; error {} px
  other heads smooth             {smooth:.3}% of {}; longest step {} times their speed
  own head smooth                {unsnapped:.3}%; step {} times its speed
  lead {} ms",
        link.delay * 2,
        link.loss,
        found.turns_shown.len(),
        errors_px.len(),
        errors_px.summary(),
        found.other_steps.len(),
        found.other_steps.summary(),
        found.own_steps.summary(),
        found.lead_ms.summary(),
    );
    assert!(errors_px.len() > 15_000 && found.other_steps.len() > 15_000, "too little play to judge");
    assert!(found.boosting_frames > errors_px.len() / 10, "only {} frames of boost", found.boosting_frames);
    assert!(shown >= 99.0 && near >= 99.0 && smooth >= 99.9 && unsnapped >= 99.9);
}

macro_rules! in_both_modes {
    ($($name:ident: $link:expr,)+) => {$(
        mod $name {
            use super::*;

            #[test]
            fn free_steering_meets_the_targets() {
                meets_the_targets(SteeringMode::Free, $link);
            }

            #[test]
            fn pivot_steering_meets_the_targets() {
                meets_the_targets(SteeringMode::Pivot, $link);
            }
        }
    )+};
}

in_both_modes! {
    on_a_perfect_link: Conditions::default(),
    at_0_ms: rough(0),
    at_150_ms: rough(150),
    at_300_ms: rough(300),
}
