//! Connection ids, and the table that they index.

use std::collections::VecDeque;

const INDEX_BITS: u32 = 20;
const MAX_SLOTS: usize = 1 << INDEX_BITS;

/// Names a connection in each datagram from its client. It is no secret: only the keys authenticate a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId(pub(super) u32);

impl ConnectionId {
    /// A small number that no other current connection has. Later connections reuse it.
    pub fn index(self) -> usize {
        self.0 as usize % MAX_SLOTS
    }
}

/// Connections by id. An id's low 20 bits are an index and the rest count that index's reuses, so a look-up is
/// one load and the id of a closed connection finds nothing.
pub struct ConnectionTable<T> {
    slots: Vec<(ConnectionId, Option<T>)>,
    /// Oldest first, so that an id comes back as late as possible.
    free: VecDeque<usize>,
}

impl<T> ConnectionTable<T> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), free: VecDeque::new() }
    }

    /// Stores a value under the next id. `None` if the table is full.
    pub fn insert(&mut self, new: T) -> Option<ConnectionId> {
        if self.free.is_empty() && self.slots.len() < MAX_SLOTS {
            self.free.push_back(self.slots.len());
            self.slots.push((ConnectionId(self.slots.len() as u32), None));
        }
        let (id, value) = &mut self.slots[self.free.pop_front()?];
        *value = Some(new);
        Some(*id)
    }

    pub fn get(&self, id: ConnectionId) -> Option<&T> {
        self.slots.get(id.index()).filter(|slot| slot.0 == id)?.1.as_ref()
    }

    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut T> {
        self.slots.get_mut(id.index()).filter(|slot| slot.0 == id)?.1.as_mut()
    }

    pub fn remove_if(&mut self, id: ConnectionId, condition: impl FnOnce(&T) -> bool) {
        if self.get(id).is_some_and(condition) {
            self.slots[id.index()] = (ConnectionId(id.0.wrapping_add(1 << INDEX_BITS)), None);
            self.free.push_back(id.index());
        }
    }
}
