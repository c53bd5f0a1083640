//! Recordings: the state of the whole room, as keyframes and deltas. `docs/recordings.md` has the format.
//!
//! ```text
//! the tick's thread    Recorder   copies what changed into a Capture
//! the writer's thread  Writer     Capture -> State -> frame -> record in the file
//! a reader             Playback   record -> frame -> State -> the two views around an instant -> Scene
//! ```

mod capture;
mod deaths;
mod error;
mod frame;
mod header;
mod index;
mod pellets;
mod playback;
mod recorder;
mod records;
mod sight;
mod state;
mod writer;

pub use deaths::Death;
pub use error::{ReadError, RecordError};
pub use playback::Playback;
pub use recorder::Recorder;
pub use records::VERSION;

/// A keyframe is written this often.
const KEYFRAME_MS: u32 = 10_000;
