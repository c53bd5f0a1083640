//! Recordings: the state of the whole room, as keyframes and deltas. `docs/recordings.md` has the format.
//!
//! ```text
//! the tick thread     Recorder   sim::Frame -> Capture of what changed
//! the writer thread   Writer     Capture -> its mirrors of snakes and pellets -> record in the file
//! a reader            Playback   record -> State -> the two views around an instant -> Scene
//! ```

mod capture;
mod deaths;
mod error;
mod game_coding;
mod header;
mod index;
mod pellet_coding;
mod pellet_list;
mod pellet_mirror;
mod playback;
mod prefix_sums;
mod recorder;
mod records;
mod snake_coding;
mod snake_mirror;
mod spectator;
mod state;
mod writer;

pub use deaths::Death;
pub use error::{ReadError, RecordError};
pub use playback::Playback;
pub use recorder::Recorder;
pub use records::VERSION;
