//! Numbered messages, which must arrive once and in order.

use krait_proto::client::MAX_CUSTOM_BYTES;
use krait_proto::random::Random;

/// One end of one connection's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mail {
    pub sent: u32,
    pub received: u32,
}

/// How much one end has to say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Talk {
    Silent,
    NowAndThen,
    /// Messages of this many bytes, until it is refused.
    Flood(usize),
}

impl Talk {
    pub fn flood(random: &mut Random) -> Self {
        Self::Flood([MAX_CUSTOM_BYTES, MAX_CUSTOM_BYTES, 280, 40][random.below(4) as usize])
    }
}

fn letter(number: u32, bytes: usize) -> Vec<u8> {
    number.to_le_bytes().repeat(bytes / 4)
}

impl Mail {
    /// Says one step's worth.
    pub fn post<E>(&mut self, talk: Talk, random: &mut Random, mut send: impl FnMut(&[u8]) -> Result<(), E>) {
        let (count, bytes) = match talk {
            Talk::Flood(bytes) => (u32::MAX, bytes),
            Talk::NowAndThen if random.chance(0.02) => {
                (1, if random.chance(0.06) { MAX_CUSTOM_BYTES } else { 4 + random.below(20) as usize })
            }
            _ => return,
        };
        let numbers = (self.sent..).take(count as usize);
        self.sent += numbers.take_while(|&number| send(&letter(number, bytes)).is_ok()).count() as u32;
    }

    pub fn take(&mut self, bytes: &[u8]) {
        assert_eq!(
            bytes,
            letter(self.received, bytes.len().max(4)),
            "a message was lost, repeated or overtaken"
        );
        self.received += 1;
    }
}
