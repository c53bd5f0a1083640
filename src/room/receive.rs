//! What the room does with a datagram.

use std::time::Duration;

use krait_proto::bits::Malformed;
use krait_proto::message::{MAX_CUSTOM_BYTES, PlayerName, ToClient, ToServer};
use krait_proto::prefetch::prefetch;
use krait_proto::transport::{Incoming, Reason, Rejected, Route};
use krait_proto::{PlayerId, Role, input};

use super::inputs::InputQueue;
use super::seats::{Presence, Seat};
use super::{Event, Room};
use crate::net::ReceiveBatch;

/// While this much waits to be sent to a client, its own messages wait too, since they may ask for more.
const MAX_BACKLOG_BYTES: usize = 4096;

impl Room {
    /// Takes in a batch, asking for all of its seats first: they were last used 50 ms ago, and have left the cache.
    #[doc(hidden)]
    pub fn receive_batch(&mut self, now: Duration, batch: &mut ReceiveBatch) {
        let mut each_seat = |visit: fn(&Seat, &InputQueue)| {
            for index in batch.iter_mut().filter_map(|(_, datagram)| self.listener.likely_seat(datagram)) {
                if let Some(Some(seat)) = self.seats.all.get(index) {
                    visit(seat, &self.seats.inputs[index]);
                }
            }
        };
        each_seat(|seat, inputs| {
            seat.link.prefetch(false);
            prefetch(&seat.presence);
            prefetch(inputs);
        });
        each_seat(|seat, inputs| {
            seat.link.prefetch_records();
            inputs.prefetch();
        });
        batch.iter_mut().for_each(|(from, datagram)| self.receive(now, from, datagram));
    }

    /// Takes in one datagram. Whatever it holds, it cannot fail: a bad one is counted and dropped.
    #[doc(hidden)]
    pub fn receive(&mut self, now: Duration, from: Route, datagram: &mut [u8]) {
        self.now = now;
        self.counters.datagrams_received += 1;
        self.counters.bytes_received += datagram.len() as u64;
        let outcome =
            match self.listener.receive(now, from, datagram, |to, reply| self.replies.push(to, reply)) {
                Incoming::Sealed { seat } => self.open(seat, from, datagram),
                Incoming::Accepted(accepted) => {
                    self.admit(accepted);
                    Ok(())
                }
                Incoming::Handshake => Ok(()),
                Incoming::Rejected(rejected) => Err(rejected),
            };
        if let Err(rejected) = outcome {
            self.counters.rejected[rejected.index()] += 1;
        }
    }

    /// Sets the wall clock, by which join tokens expire.
    #[doc(hidden)]
    pub fn set_unix_time(&mut self, unix_s: u64) {
        self.gate.unix_s = unix_s;
    }

    fn open(&mut self, index: usize, from: Route, datagram: &mut [u8]) -> Result<(), Rejected> {
        let seat = self.seats.all[index].as_deref_mut().ok_or(Rejected::UnknownConnection)?;
        let reply = |to: Route, reply: &[u8]| self.replies.push(to, reply);
        let payload = self.listener.open(self.now, from, &mut seat.link, datagram, reply)?.payload;
        if seat.presence == Presence::Arriving && !payload.is_empty() {
            seat.presence = Presence::Present;
        }

        let (tick, queue) = (self.arena.world.tick(), &mut self.seats.inputs[index]);
        let inputs = input::decode(payload, tick, |due, input| queue.push(due, input, tick));
        inputs.and_then(|()| self.read_messages(index)).map_err(|_| {
            self.dismiss(index, Reason::ProtocolError);
            Rejected::ProtocolError
        })
    }

    fn read_messages(&mut self, index: usize) -> Result<(), Malformed> {
        while let Some(seat) =
            self.seats.get(index).filter(|seat| seat.link.queued_bytes() < MAX_BACKLOG_BYTES)
            && let Some(bytes) = seat.link.next_message()
        {
            match ToServer::decode(bytes, &mut self.codec)? {
                Some(ToServer::Join(_)) => return Err(Malformed("a second request to join")),
                Some(ToServer::Respawn(())) => self.request_respawn(index),
                Some(ToServer::WhoIs(player)) => self.introduce(player, index),
                Some(ToServer::Follow(snake)) if seat.player.role == Role::Spectator => {
                    seat.viewer.camera.watching = snake
                }
                Some(ToServer::Custom(bytes)) if bytes.len() > MAX_CUSTOM_BYTES => {
                    return Err(Malformed("a message is too long"));
                }
                Some(ToServer::Custom(bytes)) => {
                    self.events.push(Event::Message { player: seat.player.clone(), bytes })
                }
                Some(ToServer::Follow(_)) | None => {}
            }
        }
        Ok(())
    }

    /// Tells a seat what `player` is called.
    pub(super) fn introduce(&mut self, player: PlayerId, index: usize) {
        let name = self.seats.player(player).map_or("", |player| player.name.as_str()).to_owned();
        if let Some(seat) = self.seats.get(index) {
            seat.tell(&ToClient::PlayerName(PlayerName { player, name }), &mut self.codec);
        }
    }
}
