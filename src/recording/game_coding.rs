//! The end of a frame of version 2: what a game has set on snakes, and what it has published.

use std::collections::BTreeMap;
use std::sync::Arc;

use krait_proto::SnakeId;
use krait_proto::attributes::Attributes;
use krait_proto::bits::{BitReader, BitWriter, Malformed};
use krait_proto::client::scene_builder::make_state_safe;
use krait_proto::message::{Codec, ToClient};
use krait_proto::transport::MAX_MESSAGE_BYTES;

use super::capture::Capture;
use super::state::State;

/// The writer's copy.
#[derive(Default)]
pub(super) struct GameMirror {
    /// By slot: those of its last snake that had any.
    attributes: BTreeMap<u32, (SnakeId, Attributes)>,
    /// The published state, as a message.
    state: Vec<u8>,
    codec: Codec,
}

impl GameMirror {
    /// Takes in the changes of `capture`, and writes them as a delta.
    pub fn advance(&mut self, capture: &Capture, out: &mut BitWriter) {
        self.attributes.extend(capture.attributes.iter().map(|&entry| (entry.0.slot, entry)));
        if let Some(state) = &capture.game {
            ToClient::GameState(state.clone()).encode(&mut self.codec).clone_into(&mut self.state);
        }
        let state = if capture.game.is_some() { &self.state[..] } else { &[] };
        write(capture.attributes.iter(), state, capture.tick, out);
    }

    pub fn write_keyframe(&self, tick: u64, out: &mut BitWriter) {
        write(self.attributes.values(), &self.state, tick, out);
    }
}

fn write<'a>(
    attributes: impl ExactSizeIterator<Item = &'a (SnakeId, Attributes)>,
    state: &[u8],
    tick: u64,
    out: &mut BitWriter,
) {
    out.number(attributes.len() as u32, 0);
    for (id, attributes) in attributes {
        out.number(id.slot, 8);
        out.number(id.generation.into(), 2);
        attributes.write(tick, out);
    }
    out.number(state.len() as u32, 0);
    out.bytes(state);
}

/// `now` must have its snakes. Their effects are timed as if the frame's tick were `tick`.
pub(super) fn read(
    before: &State,
    tick: u64,
    bits: &mut BitReader,
    now: &mut State,
) -> Result<(), Malformed> {
    for _ in 0..bits.number(0)? {
        let id = SnakeId { slot: bits.number(8)?, generation: bits.small(2)? };
        let attributes = Attributes::read(tick, bits)?;
        if let Ok(index) = now.snakes.binary_search_by_key(&id, |snake| snake.named.id) {
            now.snakes[index].attributes = attributes;
        }
    }
    let mut buffer = [0; MAX_MESSAGE_BYTES];
    let message =
        buffer.get_mut(..bits.number(0)? as usize).ok_or(Malformed("a game's state is too long"))?;
    bits.bytes(message)?;
    now.game = Arc::clone(&before.game);
    if !message.is_empty() {
        let Some(ToClient::GameState(mut state)) = ToClient::decode(message, &mut Codec::default())? else {
            return Err(Malformed("a game's state is another kind of message"));
        };
        make_state_safe(&mut state);
        now.game = Arc::new(state);
    }
    Ok(())
}
