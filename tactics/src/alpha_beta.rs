//! Alpha-beta over simultaneous moves, deepened a turn at a time until the budget runs out.
//!
//! We choose, then the enemies choose together from the same board, and only then is the turn played.
//! That lets them answer our move as if they had seen it, so a score is what we can be sure of.

use super::bitboard::Bitboard;
use super::board::Direction;
use super::deviations::Deviations;
use super::eval::{MAX_ESTIMATE, estimate};
use super::fast_board::{FastBoard, JointMove, MAX_TURNS, State, set_bits};
use super::move_order::{Choices, Replies, greedy_merits, searched_enemies};
use super::network_inputs::measure;
use super::searcher::{Budget, Decision, Outlook, Searcher, unpack};
use super::terrain::Terrain;
use std::time::Instant;

/// Less the turn on which it comes, so that sooner wins and later losses score higher.
const WIN: i32 = 30_000;
/// Worse than any game that goes on, and better than any loss.
const DRAW: i32 = -MAX_ESTIMATE - 1;
const INFINITY: i32 = WIN + 1;
/// Some tens of microseconds of search.
const NODES_PER_CLOCK_READING: u64 = 64;

/// Unwinds a search.
struct OutOfBudget;

/// The scores that still matter, both ends excluded.
#[derive(Clone, Copy)]
struct Window {
    alpha: i32,
    beta: i32,
}

/// A move at the root, and what it was found to be worth.
#[derive(Clone, Copy)]
struct Candidate {
    direction: Direction,
    reply: JointMove,
    score: i32,
    depth: i32,
}

pub struct Search<'a, const W: usize> {
    memory: &'a mut Searcher,
    fast: &'a mut FastBoard<W>,
    /// Set where the searcher's network values the states.
    terrain: Option<&'a Terrain<W>>,
    budget: Budget,
    pause: &'a mut dyn FnMut(),
    nodes: u64,
    /// The node count at which the budget is next looked at.
    next_check: u64,
    /// Turns played from the root to the state in hand.
    turn: i32,
}

impl<'a, const W: usize> Search<'a, W> {
    pub fn new(
        memory: &'a mut Searcher,
        fast: &'a mut FastBoard<W>,
        terrain: Option<&'a Terrain<W>>,
        budget: Budget,
        pause: &'a mut dyn FnMut(),
    ) -> Self {
        Self { memory, fast, terrain, budget, pause, nodes: 0, next_check: u64::MAX, turn: 0 }
    }

    pub fn decide(mut self, root: &State<W>) -> Decision {
        let open = self.fast.enterable(root);
        let mut choices =
            Choices::ranked(self.fast.options(root, 0, &open), greedy_merits(self.fast, root, 0, &open));
        let mut best =
            Candidate { direction: choices.as_slice()[0], reply: JointMove::default(), score: 0, depth: 0 };
        let mut known = [None; 4];
        for depth in 1..=MAX_TURNS as i32 {
            choices.promote(best.direction);
            let finished = self.deepen(root, &choices, depth, &mut known, &mut best).is_ok();
            // The first turn is searched whatever the budget.
            self.next_check = 0;
            if !finished || choices.as_slice().len() == 1 || best.score > MAX_ESTIMATE {
                break;
            }
            if best.score <= DRAW {
                best = self.gamble(root, &choices, depth).unwrap_or(best);
                break;
            }
        }
        self.trace_line(root, best);
        let outlook = match best.score {
            DRAW => Outlook::Draw,
            score if score < DRAW => Outlook::LossIn((WIN + score) as u32),
            score if score > MAX_ESTIMATE => Outlook::WinIn((WIN - score) as u32),
            score => Outlook::Estimate(score.into()),
        };
        Decision { direction: best.direction, outlook, depth: best.depth as u32, nodes: self.nodes }
    }

    /// Searches the root to `depth`, the last best move first, so that an unfinished pass still counts.
    /// `known` keeps the latest result for each direction.
    fn deepen(
        &mut self,
        root: &State<W>,
        choices: &Choices,
        depth: i32,
        known: &mut [Option<Candidate>; 4],
        best: &mut Candidate,
    ) -> Result<(), OutOfBudget> {
        let open = self.fast.enterable(root);
        let mut window = Window { alpha: -INFINITY, beta: INFINITY };
        for &direction in choices.as_slice() {
            let earlier = known[direction as usize];
            // Should the budget end here, a move not yet refuted beats one that has just been.
            let fallback =
                earlier.filter(|earlier| window.alpha <= DRAW && earlier.score > best.score.max(DRAW));
            let (score, reply) = self
                .their_turn(root, &open, direction, earlier.map(|earlier| earlier.reply), depth, window)
                .inspect_err(|_| *best = fallback.unwrap_or(*best))?;
            let candidate = Candidate { direction, reply, score, depth };
            known[direction as usize] = Some(candidate);
            if score > window.alpha {
                (window.alpha, *best) = (score, candidate);
            }
        }
        Ok(())
    }

    /// Every move fails against the right reply. But the enemies cannot really see our move, so pick
    /// the one that does best against a reply drawn at random: they will have to guess.
    fn gamble(&mut self, root: &State<W>, choices: &Choices, from_depth: i32) -> Option<Candidate> {
        let mut best = None;
        for depth in from_depth..=MAX_TURNS as i32 {
            let mut leader: Option<(i32, Candidate)> = None;
            let mut any_escape = false;
            for &direction in choices.as_slice() {
                let Ok((chance, candidate)) = self.chance(root, direction, depth, &mut any_escape) else {
                    return best;
                };
                if leader.is_none_or(|(most, held)| (chance, candidate.score) > (most, held.score)) {
                    leader = Some((chance, candidate));
                }
            }
            best = leader.map(|(_, candidate)| candidate);
            if !any_escape {
                break;
            }
        }
        best
    }

    /// A move's mean worth over all replies, from 0 to 1,000, and its worst case.
    fn chance(
        &mut self,
        root: &State<W>,
        direction: Direction,
        depth: i32,
        any_escape: &mut bool,
    ) -> Result<(i32, Candidate), OutOfBudget> {
        let open = self.fast.enterable(root);
        let searched = searched_enemies(self.fast, root, depth);
        let mut worst = Candidate { direction, reply: JointMove::default(), score: INFINITY, depth };
        let (mut total, mut count) = (0, 0);
        for reply in Replies::new(self.fast, root, &open, searched, &self.memory.history, None) {
            let window = Window { alpha: -INFINITY, beta: DRAW + 1 };
            let score = self.play(root, reply.with(0, direction), depth, window)?;
            *any_escape |= score > DRAW;
            total += match score {
                DRAW => 500,
                // A distant loss is worth something, since the enemy has yet to find it.
                ..DRAW => 500 * (WIN + score - 1) / (WIN + score + 3),
                _ => 1000,
            };
            count += 1;
            if score < worst.score {
                (worst.score, worst.reply) = (score, reply);
            }
        }
        Ok((total / count, worst))
    }

    /// The score of our best move, with `depth` turns to go.
    fn our_turn(&mut self, state: &State<W>, depth: i32, window: Window) -> Result<i32, OutOfBudget> {
        let key = state.key();
        let mut entry = self.memory.table.get(key).unwrap_or_default();
        if i32::from(entry.depth) >= depth {
            let (at_least, at_most) = (i32::from(entry.at_least), i32::from(entry.at_most));
            if at_least >= window.beta || at_least == at_most {
                return Ok(at_least);
            }
            if at_most <= window.alpha {
                return Ok(at_most);
            }
        }
        let (head, open) = (state.snakes[0].head, self.fast.enterable(state));
        let mut choices =
            Choices::ranked(self.fast.options(state, 0, &open), self.memory.history.merits(0, head));
        if let Some(direction) = entry.best {
            choices.promote(direction);
        }
        let (mut best, mut last_reply) = (-INFINITY, None);
        for &direction in choices.as_slice() {
            let hint = entry.replies[direction as usize].or(last_reply);
            let narrowed = Window { alpha: window.alpha.max(best), ..window };
            let (score, reply) = self.their_turn(state, &open, direction, hint, depth, narrowed)?;
            last_reply = Some(reply);
            entry.replies[direction as usize] = last_reply;
            if score > narrowed.alpha {
                entry.best = Some(direction);
                self.memory.history.reward(0, head, direction);
            }
            best = best.max(score);
            if best >= window.beta {
                break;
            }
        }
        entry.depth = depth as u8;
        entry.at_least = if best > window.alpha { best } else { -INFINITY } as i16;
        entry.at_most = if best < window.beta { best } else { INFINITY } as i16;
        self.memory.table.put(key, entry);
        Ok(best)
    }

    /// The enemies' best reply to our move, and its score.
    #[inline]
    fn their_turn(
        &mut self,
        state: &State<W>,
        open: &Bitboard<W>,
        ours: Direction,
        hint: Option<JointMove>,
        depth: i32,
        window: Window,
    ) -> Result<(i32, JointMove), OutOfBudget> {
        let searched = searched_enemies(self.fast, state, depth);
        let history = &self.memory.history;
        if self.terrain.is_some() && searched.count_ones() > 1 {
            let replies = Deviations::new(self.fast, state, open, searched, history, hint);
            return self.best_reply(state, ours, replies, searched, depth, window);
        }
        let replies = Replies::new(self.fast, state, open, searched, history, hint);
        self.best_reply(state, ours, replies, searched, depth, window)
    }

    #[inline]
    fn best_reply(
        &mut self,
        state: &State<W>,
        ours: Direction,
        replies: impl Iterator<Item = JointMove>,
        searched: u8,
        depth: i32,
        window: Window,
    ) -> Result<(i32, JointMove), OutOfBudget> {
        let (mut worst, mut best_reply) = (INFINITY, JointMove::default());
        for reply in replies {
            let narrowed = Window { beta: window.beta.min(worst), ..window };
            let score = self.play(state, reply.with(0, ours), depth, narrowed)?;
            if score < worst {
                (worst, best_reply) = (score, reply);
            }
            if worst <= window.alpha {
                break;
            }
        }
        if worst < window.beta {
            for enemy in set_bits(searched) {
                self.memory.history.reward(enemy, state.snakes[enemy].head, best_reply.get(enemy));
            }
        }
        Ok((worst, best_reply))
    }

    /// Plays one of the `depth` turns left, and scores what follows.
    #[inline]
    fn play(
        &mut self,
        before: &State<W>,
        moves: JointMove,
        depth: i32,
        window: Window,
    ) -> Result<i32, OutOfBudget> {
        if self.nodes >= self.next_check {
            self.check_budget()?;
        }
        self.nodes += 1;
        let state = self.fast.play(before, moves);
        if let Some(score) = self.verdict(&state, self.turn + 1) {
            return Ok(score);
        }
        if depth == 1 {
            return Ok(match self.terrain.zip(self.memory.network.as_ref()) {
                Some((terrain, network)) => network.score(&measure(self.fast, terrain, &state)),
                None => estimate(self.fast, &state, &self.memory.weights),
            });
        }
        self.turn += 1;
        let score = self.our_turn(&state, depth - 1, window);
        self.turn -= 1;
        score
    }

    /// The score of a game that has ended for us on `turn`.
    #[inline]
    fn verdict(&self, state: &State<W>, turn: i32) -> Option<i32> {
        let won_or_drawn = state.enemies() == 0 && self.fast.enemy_count > 0;
        match (state.we_live(), won_or_drawn) {
            (true, false) => None,
            (true, true) => Some(WIN - turn),
            (false, true) => Some(DRAW),
            (false, false) => Some(turn - WIN),
        }
    }

    #[cold]
    fn check_budget(&mut self) -> Result<(), OutOfBudget> {
        (self.pause)();
        if self.nodes >= self.budget.nodes || self.budget.deadline.is_some_and(|end| Instant::now() >= end) {
            return Err(OutOfBudget);
        }
        self.next_check = self.budget.nodes.min(self.nodes + NODES_PER_CLOCK_READING);
        Ok(())
    }

    /// Follows the best moves through the table, for as long as it still holds them.
    fn trace_line(&mut self, root: &State<W>, best: Candidate) {
        let (mut state, mut next) = (*root, Some(best.reply.with(0, best.direction)));
        for turn in 1..=best.depth {
            let Some(moves) = next else { break };
            self.memory.line.push(unpack(moves, state.alive));
            state = self.fast.play(&state, moves);
            if self.verdict(&state, turn).is_some() {
                break;
            }
            next = self.memory.table.get(state.key()).and_then(|entry| {
                let direction = entry.best?;
                Some(entry.replies[direction as usize]?.with(0, direction))
            });
        }
    }
}
