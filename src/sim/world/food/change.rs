//! What happens to pellets, for those who keep a copy of them.

use krait_proto::PelletId;
use krait_proto::geometry::IVec2;

/// One change to the pellets as they are known by their [resting places](super::Pellet::resting), in pixels.
/// Ids repeat, so only id and place together name a pellet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PelletChange {
    Added {
        id: PelletId,
        at: IVec2,
        worth: u16,
    },
    /// It was eaten, expired, or drifted into a full square and merged there.
    Removed {
        id: PelletId,
        at: IVec2,
    },
    /// It has come to rest on another pixel, or has been pulled for a second without a break.
    Moved {
        id: PelletId,
        from: IVec2,
        to: IVec2,
    },
    /// A drop merged into it. `worth` is the new one.
    Grew {
        id: PelletId,
        at: IVec2,
        worth: u16,
    },
}
