//! Takes turns at playing a game with the network and fitting the network to recent games.

use super::learner::{Example, Learner};
use super::self_play;
use fastrand::Rng;
use krait_tactics::{Budget, Network, Searcher};
use std::array::from_fn;
use std::collections::VecDeque;

/// About 130 MB. The oldest go first.
const MAX_EXAMPLES: usize = 1_000_000;
const BATCH: usize = 128;
/// How often an example is learned from, on average.
const USES: usize = 12;
/// It falls to nothing by the last game.
const FIRST_RATE: f32 = 0.002;
/// A random network cannot play, so a new one learns first from this many games under the basic evaluation.
const WARM_UP_GAMES: u32 = 150;

/// Improves `start`, or a new network. `played` is called after each game.
pub fn train(
    start: Option<&Network>,
    games: u32,
    nodes: u64,
    seed: u64,
    mut played: impl FnMut(),
) -> Network {
    let mut rng = Rng::with_seed(seed);
    let mut learner = start.map_or_else(|| Learner::random(&mut rng), Learner::resume);
    let mut searcher = Searcher::new(4096);
    searcher.network = start.cloned().map(Box::new);
    searcher.network_in_wrapped_duels = true;
    let mut examples: VecDeque<Example> = VecDeque::new();
    for game in 0..games {
        let new = self_play::play(&mut searcher, Budget::nodes(nodes), &mut rng);
        // Forgetting a third of what is learned drops the early games, which were judged by a worse network.
        let forgotten = (new.len() / 3).max((examples.len() + new.len()).saturating_sub(MAX_EXAMPLES));
        examples.extend(&new);
        examples.drain(..forgotten);
        // With few games to draw on, the network would learn them by heart.
        let rate = FIRST_RATE * (game as f32 / WARM_UP_GAMES as f32).min(1.0 - game as f32 / games as f32);
        for _ in 0..new.len() * USES / BATCH {
            learner.step(&from_fn::<_, BATCH, _>(|_| examples[rng.usize(..examples.len())]), rate);
        }
        played();
        if game >= WARM_UP_GAMES {
            searcher.network = Some(Box::new(learner.network()));
        }
    }
    learner.network()
}
