//! The writer's copy of the snakes. Following a snake costs the same at any length.

use std::collections::VecDeque;

use krait_proto::PlayerId;
use krait_proto::bits::BitWriter;
use krait_proto::message::Who;

use super::RecordError;
use super::capture::Capture;
use super::snake_coding::{self, WholeSnake};
use super::state::{MAX_NODES, MAX_NODES_PER_SNAKE, NamedSnake};

#[derive(Default)]
pub(super) struct SnakeMirror {
    /// In order of slot.
    snakes: Vec<WholeSnake>,
    /// Empty between frames; it is kept for its memory.
    spare: Vec<WholeSnake>,
}

impl SnakeMirror {
    pub fn of_player(&self, player: PlayerId) -> Option<&WholeSnake> {
        self.snakes.iter().rfind(|snake| snake.named.who().player == Some(player))
    }

    /// Makes the snakes those of `capture`, and writes that as a delta.
    pub fn advance(
        &mut self,
        capture: &Capture,
        name: impl Fn(Who) -> NamedSnake,
        out: &mut BitWriter,
    ) -> Result<(), RecordError> {
        let lengths = || capture.snakes.iter().map(|change| (change.kept + change.laid) as usize);
        if lengths().sum::<usize>() > MAX_NODES || lengths().any(|length| length > MAX_NODES_PER_SNAKE) {
            return Err(RecordError::TooLarge("nodes"));
        }
        std::mem::swap(&mut self.snakes, &mut self.spare);
        let (mut before, mut owners, mut nodes) =
            (self.spare.drain(..), capture.owners.iter(), &capture.nodes[..]);
        for change in &capture.snakes {
            let laid = nodes.split_off(..change.laid as usize).expect("its nodes were copied");
            let (head, condition) = (change.head, change.condition);
            if change.kept == 0 {
                let owner = owners.next().expect("each arrival has an owner");
                let named = name(Who { snake: change.id, player: owner.player });
                let nodes = VecDeque::from(laid.to_vec());
                self.snakes.push(WholeSnake { named, skin: owner.skin, condition, head, nodes });
                continue;
            }
            let mut snake = loop {
                match before.next().expect("it was in the capture before") {
                    snake if snake.named.id == change.id => break snake,
                    _ => snake_coding::write_gone(out),
                }
            };
            let (old_length, was) = (snake.nodes.len(), snake.condition);
            snake.nodes.drain(..old_length - change.kept as usize);
            snake.nodes.extend(laid);
            (snake.head, snake.condition) = (head, condition);
            snake_coding::write_survivor(&snake, laid.len(), old_length, was, out);
            self.snakes.push(snake);
        }
        before.for_each(|_| snake_coding::write_gone(out));

        let arrivals = self.snakes.iter().zip(&capture.snakes).filter(|(_, change)| change.kept == 0);
        snake_coding::write_arrivals(arrivals.map(|(snake, _)| snake), out);
        Ok(())
    }

    pub fn write_keyframe(&self, out: &mut BitWriter) {
        snake_coding::write_arrivals(self.snakes.iter(), out);
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::SnakeId;
    use krait_proto::bits::BitReader;
    use krait_proto::geometry::IVec2;

    use super::super::capture::SnakeChange;
    use super::super::state::State;
    use super::*;
    use crate::sim::world::Owner;

    /// 5,000 segments that pivot twice within each have this many.
    const LENGTH: u32 = 15_000;

    #[test]
    fn the_longest_snake_is_written_whole_once_and_then_costs_a_few_bytes_a_frame() {
        let node = |number: u32| IVec2::new(number.div_ceil(2) as i32 * 3, number as i32 / 2 * 3);
        let (mut mirror, mut state) = (SnakeMirror::default(), State::default());
        for (kept, laid, end) in [(0, LENGTH, LENGTH), (LENGTH - 2, 2, LENGTH + 2)] {
            let id = SnakeId { slot: 3, generation: 1 };
            let capture = Capture {
                snakes: vec![SnakeChange { id, head: node(end), condition: Default::default(), kept, laid }],
                nodes: (end - laid..end).map(node).collect(),
                owners: vec![Owner { player: None, skin: 0 }],
                ..Capture::default()
            };
            let out = &mut BitWriter::default();
            mirror.advance(&capture, |who| NamedSnake { id: who.snake, player: None }, out).unwrap();
            assert!(kept == 0 || out.len_bits() < 64);
            let before = std::mem::take(&mut state);
            snake_coding::read(&before, &mut BitReader::new(out.finish()), &mut state).unwrap();
            assert!(state.nodes.iter().copied().eq((end - LENGTH..end).map(node)));
        }
    }
}
