//! Connections: all that turns datagrams into inputs and messages, and payloads into datagrams.

mod batch;

pub(crate) use batch::SLOT_BYTES;
pub use batch::{ReceiveBatch, SendBatch};
