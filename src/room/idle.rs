//! How long each player has done nothing, so that a full room can tell who should give way.

/// It runs from a player's last steering, request or line of chat.
#[derive(Clone, Copy, Debug)]
enum Clock {
    Running {
        since_tick: u64,
    },
    /// The seat is vacant, or a game keeps its player waiting.
    Stopped {
        ticks: u64,
    },
}

/// They are apart from the seats, since most inputs reset one.
#[derive(Debug, Default)]
pub(super) struct IdleClocks {
    /// By seat. Spectators have none.
    clocks: Vec<Clock>,
    /// The last tick played.
    pub tick: u64,
}

impl IdleClocks {
    /// Starts the clock of a seat that has been taken, from `idle_ticks`.
    pub fn start(&mut self, seat: usize, idle_ticks: u64) {
        self.clocks.resize(self.clocks.len().max(seat + 1), Clock::Stopped { ticks: 0 });
        self.clocks[seat] = Clock::Running { since_tick: self.tick.saturating_sub(idle_ticks) };
    }

    #[inline]
    pub fn reset(&mut self, seat: usize) {
        match self.clocks.get_mut(seat) {
            Some(Clock::Running { since_tick }) => *since_tick = self.tick,
            Some(Clock::Stopped { ticks }) => *ticks = 0,
            None => {}
        }
    }

    pub fn set_running(&mut self, seat: usize, is_running: bool) {
        let ticks = self.idle_ticks(seat);
        if let Some(clock) = self.clocks.get_mut(seat) {
            *clock = if is_running {
                Clock::Running { since_tick: self.tick - ticks }
            } else {
                Clock::Stopped { ticks }
            };
        }
    }

    pub fn idle_ticks(&self, seat: usize) -> u64 {
        match self.clocks.get(seat) {
            Some(Clock::Running { since_tick }) => self.tick - since_tick,
            Some(Clock::Stopped { ticks }) => *ticks,
            None => 0,
        }
    }

    /// The seat whose clock has run longest, if that is for at least `least_ticks`.
    pub fn longest(&self, least_ticks: u64) -> Option<usize> {
        let running = self.clocks.iter().enumerate().filter_map(|(seat, clock)| match clock {
            Clock::Running { since_tick } => Some((self.tick - since_tick, seat)),
            Clock::Stopped { .. } => None,
        });
        running.max().filter(|&(ticks, _)| ticks >= least_ticks).map(|(_, seat)| seat)
    }
}
