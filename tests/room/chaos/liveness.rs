//! What a client may wait for, and for how long once its link and the server are sound.

use std::collections::BTreeMap;
use std::time::Duration;

use krait_server::Settings;

use crate::common::ms;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    /// For a seat and snapshots, on a first connection or a later one.
    Join,
    /// For a view that is whole and current.
    View,
    /// For the server to steer its snake toward the heading that it asks for.
    Steering,
    /// For the oldest message on its way, in each direction.
    NextMessageUp,
    NextMessageDown,
    /// For all messages, once neither end says any more.
    AllMessages,
    /// From asking for a snake to seeing one.
    Respawn,
    /// From a goodbye to the seat being free.
    Leave,
    /// The same for a seat whose client has gone without a word.
    Expiry,
}

/// The longest that the worst of the simulated links can hold a datagram back.
const LONGEST_QUEUE: Duration = ms(21_000);

impl Wait {
    pub const COUNT: usize = 9;

    fn limit(self, settings: &Settings) -> Duration {
        let [timeout, resume] = [settings.network.timeout_ms, settings.network.resume_ms].map(u64::from);
        match self {
            // A client that has measured a long round trip waits out its timeout before it dials again.
            Self::Join => ms(timeout) + ms(3000),
            // After a narrow link, the congestion control raises its rate only slowly.
            Self::AllMessages => ms(12_000),
            // Until it has, messages take what snapshots would need, and a flood of them outlasts that link by 4 s.
            Self::View => ms(4000) + Self::AllMessages.limit(settings),
            Self::Steering | Self::NextMessageUp | Self::NextMessageDown => ms(3000),
            // The request waits its turn behind the client's other messages.
            Self::Respawn => ms(settings.rules.respawn_delay_ms.into()) + ms(12_000),
            Self::Leave => ms(500),
            Self::Expiry => LONGEST_QUEUE + ms(timeout + resume),
        }
    }
}

/// Since when each wait has lasted, for one client or one seat.
#[derive(Debug, Default)]
pub struct Waits(BTreeMap<Wait, Duration>);

/// The longest that each wait has been.
pub type Longest = BTreeMap<Wait, Duration>;

impl Waits {
    pub fn set(&mut self, wait: Wait, is_waiting: bool, now: Duration) {
        if is_waiting {
            self.0.entry(wait).or_insert(now);
        } else {
            self.end(wait);
        }
    }

    pub fn end(&mut self, wait: Wait) {
        self.0.remove(&wait);
    }

    pub fn has(&self, wait: Wait) -> bool {
        self.0.contains_key(&wait)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Only the time after `sound_since` counts. An error names a wait that is over its limit.
    pub fn check(
        &self,
        sound_since: Duration,
        now: Duration,
        settings: &Settings,
        longest: &mut Longest,
    ) -> Result<(), String> {
        for (&wait, &since) in &self.0 {
            let waited = now.saturating_sub(since.max(sound_since));
            if waited > wait.limit(settings) {
                return Err(format!("{wait:?} has taken over {:?} at {now:?}", wait.limit(settings)));
            }
            longest.entry(wait).and_modify(|most| *most = waited.max(*most)).or_insert(waited);
        }
        Ok(())
    }
}
