//! What can go wrong.

use krait_proto::link_emulator::{Bandwidth, Conditions};
use krait_proto::random::Random;

use crate::common::ms;

#[derive(Clone, Copy, Debug)]
pub enum Misfortune {
    Weather,
    WeatherUp,
    WeatherDown,
    Calm,
    Outage,
    Move,
    Freeze,
    Crash,
    Leave,
    /// A client, or the room towards it, starts or stops saying all that it can.
    Flood,
    FloodFromRoom,
    Stall,
    Load,
    /// The count of bots changes.
    Reload,
    /// The server starts afresh.
    Restart,
    /// It is saved, and taken up.
    Deploy,
}
use Misfortune::*;

/// Each with how often it comes.
pub const MISFORTUNES: [(Misfortune, u32); 16] = [
    (Weather, 6),
    (WeatherUp, 2),
    (WeatherDown, 2),
    (Calm, 14),
    (Outage, 2),
    (Move, 2),
    (Freeze, 2),
    (Crash, 2),
    (Leave, 2),
    (Flood, 4),
    (FloodFromRoom, 4),
    (Stall, 1),
    (Load, 1),
    (Reload, 1),
    (Restart, 1),
    (Deploy, 4),
];

impl Misfortune {
    pub fn pick(random: &mut Random) -> Self {
        let all = MISFORTUNES.iter().flat_map(|&(misfortune, weight)| (0..weight).map(move |_| misfortune));
        all.clone().nth(random.below(all.count() as u32) as usize).unwrap()
    }

    pub fn needs_server(self) -> bool {
        matches!(self, Stall | Load | Reload | Restart | Deploy)
    }
}

/// A round trip of up to 200 ms, and nothing worse.
pub fn sound_link(random: &mut Random) -> Conditions {
    Conditions { delay: ms(random.below(101).into()), ..Conditions::default() }
}

/// Too narrow for a flood of messages, so that queues fill at both ends.
pub fn narrow_link(random: &mut Random) -> Conditions {
    let bandwidth = Bandwidth { bytes_per_s: 1000 + random.below(4000), queue_bytes: 2000 };
    Conditions { bandwidth: Some(bandwidth), ..Conditions::default() }
}

/// Each impairment is there or not, and then of any strength up to dreadful.
pub fn weather(random: &mut Random) -> Conditions {
    let mut up_to = |most: u32| if random.chance(0.4) { random.below(most + 1) } else { 0 };
    let cap = up_to(4000);
    Conditions {
        loss: up_to(40) as f32 / 100.0,
        burst_chance: up_to(30) as f32 / 1000.0,
        max_burst: 40,
        delay: ms(up_to(600).into()),
        jitter: ms(up_to(200).into()),
        duplication: up_to(30) as f32 / 100.0,
        corruption: up_to(20) as f32 / 100.0,
        outage: up_to(4) == 4,
        bandwidth: (cap >= 400).then_some(Bandwidth { bytes_per_s: cap, queue_bytes: up_to(8000) }),
    }
}
