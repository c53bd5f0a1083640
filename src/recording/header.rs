//! The first record: which game this is, and its rules, as JSON.

use krait_proto::bits::Malformed;
use krait_proto::{Rules, SteeringMode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Fifty times what is written.
const MAX_BYTES: usize = 1 << 15;

#[derive(Debug)]
pub(super) struct Header {
    pub started_unix_s: u64,
    pub rules: Rules,
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    started_unix_s: u64,
    world: u32,
    steering: SteeringMode,
    rules: R,
}

impl Header {
    pub fn encode(&self) -> Vec<u8> {
        let Self { started_unix_s, ref rules } = *self;
        let stored = Stored { started_unix_s, world: rules.world, steering: rules.steering, rules };
        serde_json::to_vec(&stored).expect("numbers and names are JSON")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        if bytes.len() > MAX_BYTES {
            return Err(Malformed("the header is too long"));
        }
        let unreadable = |_| Malformed("the header is not the JSON that it should be");
        let mut stored: Stored<Map<String, Value>> = serde_json::from_slice(bytes).map_err(unreadable)?;
        // A later release may have more rules, and still write this format.
        let known = serde_json::to_value(Rules::default()).map_err(unreadable)?;
        stored.rules.retain(|key, _| known.get(key).is_some());
        let mut rules: Rules = serde_json::from_value(stored.rules.into()).map_err(unreadable)?;
        (rules.world, rules.steering) = (stored.world, stored.steering);
        rules.check().map_err(|_| Malformed("its rules are impossible"))?;
        Ok(Self { started_unix_s: stored.started_unix_s, rules })
    }
}
