//! The player's steering, from the moment it is given until a snapshot shows its effect.

use std::collections::VecDeque;

use super::send_timer::Urgency;
use crate::bits::BitWriter;
use crate::geometry::HeadingExt;
use crate::input::{self, Input};
use crate::snapshot::Header;
use crate::{Heading, Steering};

/// Key presses that may wait for a tick of their own.
const MAX_PRESSES: usize = 3;
/// A turn of more than this, about 5°, is sharp.
const SLIGHT_TURN: i32 = 0x380;

/// The inputs of the ticks after the newest snapshot, without a gap.
#[derive(Debug, Default)]
pub(super) struct Inputs {
    first_tick: u64,
    queue: VecDeque<Input>,
    /// The first tick that the server is not known to have.
    first_unacked: u64,
    /// `None` until the player steers this snake.
    wanted: Option<Steering>,
    /// Under pivot steering, directions that no tick has taken yet. Two presses in one frame both count.
    presses: VecDeque<Heading>,
    /// What the newest fixed input was asked to be, and the steering of the newest that was sent.
    taken: Option<Steering>,
    sent: Steering,
    /// Set while a fixed input that the server could not guess has yet to be sent.
    news: Option<Urgency>,
}

impl Inputs {
    #[inline]
    pub fn steer(&mut self, steering: Steering, pivots: bool) {
        let direction = |steering: Steering| steering.heading.squared_off();
        if pivots
            && self.wanted.map(direction) != Some(direction(steering))
            && self.presses.len() < MAX_PRESSES
        {
            self.presses.push_back(direction(steering));
        }
        self.wanted = Some(steering);
    }

    /// A new snake goes straight on until it is steered.
    pub fn forget_steering(&mut self) {
        (self.wanted, self.taken) = (None, None);
        self.presses.clear();
    }

    /// The steering that the next tick will take, if the player has given any.
    #[inline]
    pub fn upcoming(&self) -> Option<Steering> {
        let wanted = self.wanted?;
        Some(Steering::new(self.presses.front().copied().unwrap_or(wanted.heading), wanted.boost))
    }

    #[inline]
    pub fn next_tick(&self) -> u64 {
        self.first_tick + self.queue.len() as u64
    }

    /// Fixes the input of [`Self::next_tick`].
    #[inline]
    pub fn push(&mut self, input: Input) {
        self.taken = self.upcoming();
        self.presses.pop_front();
        self.news = self.news.max(self.urgency(input.steering)).max(input.claim.map(|_| Urgency::Sharp));
        self.queue.push_back(input);
    }

    /// The server holds a steering until it hears of another, so only a change is in a hurry.
    #[inline]
    fn urgency(&self, steering: Steering) -> Option<Urgency> {
        let is_sharp = steering.boost != self.sent.boost
            || self.sent.heading.turn_to(steering.heading).abs() > SLIGHT_TURN;
        (steering != self.sent).then_some(if is_sharp { Urgency::Sharp } else { Urgency::Slight })
    }

    /// Of the fixed inputs that have not been sent.
    #[inline]
    pub fn news(&self) -> Option<Urgency> {
        self.news
    }

    /// Of new steering that waits for [`Self::next_tick`] to begin.
    #[inline]
    pub fn coming_news(&self) -> Option<Urgency> {
        self.urgency(self.upcoming().filter(|&steering| Some(steering) != self.taken)?)
    }

    /// Oldest first.
    pub fn pending(&self) -> impl Iterator<Item = &Input> {
        self.queue.iter()
    }

    /// Drops the inputs that a snapshot has overtaken. Its tick is no older than the last one's.
    #[inline]
    pub fn acknowledge(&mut self, header: &Header) {
        let overtaken = (header.tick + 1 - self.first_tick).min(self.queue.len() as u64);
        self.queue.drain(..overtaken as usize);
        self.first_tick = header.tick + 1;
        self.first_unacked = self.first_tick + header.inputs_ahead.max(0) as u64;
    }

    pub fn write_unacked(&mut self, out: &mut BitWriter) {
        (self.news, self.sent) = (None, self.queue.back().map_or(self.sent, |input| input.steering));
        let first = self.first_unacked.min(self.next_tick());
        input::encode(out, first, self.queue.range((first - self.first_tick) as usize..).copied());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(inputs: &mut Inputs) -> Heading {
        let steering = inputs.upcoming().unwrap();
        inputs.push(Input { steering, claim: None });
        steering.heading
    }

    #[test]
    fn two_key_presses_in_one_frame_each_get_a_tick() {
        let mut inputs = Inputs::default();
        inputs.steer(Steering::new(Heading::UP, false), true);
        inputs.steer(Steering::new(Heading::LEFT, false), true);
        assert_eq!([(); 3].map(|()| sample(&mut inputs)), [Heading::UP, Heading::LEFT, Heading::LEFT]);
    }

    #[test]
    fn only_inputs_that_the_server_lacks_are_sent() {
        let mut inputs = Inputs::default();
        inputs.acknowledge(&Header { tick: 100, inputs_ahead: i16::MIN, ..Header::default() });
        (0..10).for_each(|_| inputs.push(Input::default()));
        inputs.acknowledge(&Header { tick: 103, inputs_ahead: 4, ..Header::default() });
        let (mut out, mut ticks) = (BitWriter::default(), Vec::new());
        inputs.write_unacked(&mut out);
        input::decode(out.finish(), 105, |tick, _| ticks.push(tick)).unwrap();
        assert_eq!(ticks, [108, 109, 110]);
        assert_eq!(inputs.pending().count(), 7);
    }
}
