//! The named steps of a tick.

/// One step of a tick, in the order that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Read datagrams, admit clients and apply the inputs that are due.
    Receive,
    /// Bots decide.
    Think,
    /// Heads advance and lay nodes.
    Move,
    /// The grid learns of new and trimmed nodes.
    Index,
    /// Heads are judged against bodies and walls.
    Collide,
    /// Pellets drift and are eaten.
    Feed,
    /// The dead become pellets, and new pellets land.
    Deaths,
    /// Ghosts turn solid, and snakes spawn.
    Spawns,
    /// Obituaries, the leaderboard and the minimap are drawn up.
    Announce,
    /// Snapshots are encoded and sealed.
    Replicate,
    /// Datagrams go to the kernel.
    Send,
}

impl Phase {
    /// In the order that they run.
    pub const ALL: [Self; 11] = {
        use Phase::*;
        [Receive, Think, Move, Index, Collide, Feed, Deaths, Spawns, Announce, Replicate, Send]
    };

    /// The phases that a world has without a room.
    pub const OF_THE_WORLD: [Self; 7] = {
        use Phase::*;
        [Think, Move, Index, Collide, Feed, Deaths, Spawns]
    };

    /// Its name in reports and metrics.
    pub fn name(self) -> &'static str {
        [
            "receive",
            "think",
            "move",
            "index",
            "collide",
            "feed",
            "deaths",
            "spawns",
            "announce",
            "replicate",
            "send",
        ][self as usize]
    }
}
