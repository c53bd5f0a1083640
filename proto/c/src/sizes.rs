//! How a struct with a `size` can grow, and still serve the programs that were built before it did.
//!
//! A new field goes at the end, and `reserved` bytes follow it up to the struct's alignment, so that every addition
//! changes the size. Those bytes never become a field: an older program's may hold anything.

use crate::client::KraitOptions;
use crate::event::KraitEvent;
use crate::game::KraitGame;
use crate::room_status::{KraitRules, KraitStats, KraitStatus};
use crate::scene::{KraitLeader, KraitPellet, KraitScene, KraitSnake};

/// A struct that starts with its `size` as a `u32`, has no padding, and is valid when it is all zeros.
pub(crate) unsafe trait Growing: Copy {
    /// Its `sizeof` in the first header that had it.
    const FIRST_SIZE: usize;
}

/// Takes where each struct's fields first ended, and the widest type among them, which set its alignment.
macro_rules! first_sizes {
    ($($name:ty: $end:expr, $widest:ty;)*) => {$(
        // SAFETY: the fields are numbers, pointers and enums that have a zero. The C check compiles with -Wpadded.
        unsafe impl Growing for $name {
            const FIRST_SIZE: usize = usize::next_multiple_of($end, align_of::<$widest>());
        }
    )*};
}

// These never change.
first_sizes! {
    KraitOptions: 11 + 3 * size_of::<usize>(), usize;
    KraitEvent: 1000, u64;
    KraitGame: 668, u32;
    KraitStatus: 273, u64;
    KraitRules: 33, u32;
    KraitStats: 72, u64;
    KraitScene: 68, u64;
    KraitSnake: 152, u64;
    KraitPellet: 32, u64;
    KraitLeader: 129, u64;
}
