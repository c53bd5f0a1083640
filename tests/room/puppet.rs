//! A client on a perfect link that sends only what a test tells it to, including what no real one would.

use std::net::SocketAddr;

use krait_proto::SnakeId;
use krait_proto::bits::BitWriter;
use krait_proto::geometry::IVec2;
use krait_proto::input::{self, Input};
use krait_proto::message::{Codec, Join, ToClient, ToServer};
use krait_proto::transport::{DEFAULT_TIMEOUT, Dialer, Link, MAX_DATAGRAM_BYTES, Reason};
use krait_proto::{Heading, PlayerId};
use krait_server::sim::world::{Owner, Placement};

use crate::common::{Sim, ms};

pub struct Puppet {
    pub address: SocketAddr,
    pub link: Link,
    /// Oldest first.
    pub messages: Vec<ToClient>,
    /// Every datagram that it has sent, its handshake included.
    pub sent: Vec<Vec<u8>>,
}

impl Puppet {
    pub fn join(sim: &mut Sim) -> Self {
        Self::ask(sim, Join::default()).expect("a seat")
    }

    /// Shakes hands, asks to join and waits for the answer.
    pub fn ask(sim: &mut Sim, join: Join) -> Result<Self, Reason> {
        let (address, mut out) = (sim.new_address(), [0; MAX_DATAGRAM_BYTES]);
        let (mut dialer, mut sent, mut link) =
            (Dialer::new(sim.now, None, DEFAULT_TIMEOUT), Vec::new(), None);
        while link.is_none() {
            if let Some(length) = dialer.poll(sim.now, &mut out).unwrap() {
                sim.inject(address, &out[..length]);
                sent.push(out[..length].to_vec());
            }
            sim.step();
            link = mail_for(sim, address).iter().find_map(|reply| dialer.receive(sim.now, reply).unwrap());
        }
        let mut puppet = Self { address, link: link.unwrap(), messages: Vec::new(), sent };
        puppet.say(sim, &ToServer::Join(join));
        sim.run(ms(100));
        puppet.listen(sim);
        if let Some(reason) = puppet.ended(sim) {
            return Err(reason);
        }
        puppet.send_inputs(sim, 0, &[]);
        Ok(puppet)
    }

    pub fn player(&self) -> PlayerId {
        let Some(ToClient::Welcome(welcome)) = self.messages.first() else { panic!("no welcome") };
        welcome.player
    }

    /// Swaps its snake for a solid one in the middle of the world that heads right.
    pub fn centre(&self, sim: &mut Sim, score: u32) -> SnakeId {
        let (snakes, owner) = (sim.world().frame(), Owner { player: Some(self.player()), skin: 0 });
        let slot = snakes.living().find(|&slot| snakes.owner(slot) == owner).expect("a snake");
        let head = IVec2::splat(sim.settings.world as i32 / 2);
        sim.room.simulation_mut().world.retire(slot);
        sim.place(slot, owner, Placement { head, heading: Heading::RIGHT, score, ghost: false })
    }

    pub fn say(&mut self, sim: &mut Sim, message: &ToServer) {
        self.link.queue(message.encode(&mut Codec::default())).unwrap();
        self.send(sim, &[]);
    }

    pub fn send_inputs(&mut self, sim: &mut Sim, first_tick: u64, inputs: &[Input]) {
        let mut bits = BitWriter::default();
        input::encode(&mut bits, first_tick, inputs.iter().copied());
        self.send(sim, bits.finish());
    }

    pub fn send(&mut self, sim: &mut Sim, payload: &[u8]) {
        let mut out = [0; MAX_DATAGRAM_BYTES];
        let length = self.link.seal(sim.now, &mut out, |_, room| {
            room[..payload.len()].copy_from_slice(payload);
            payload.len()
        });
        sim.inject(self.address, &out[..length]);
        self.sent.push(out[..length].to_vec());
    }

    /// Opens what the room has sent it. One that never does so acknowledges nothing.
    pub fn listen(&mut self, sim: &mut Sim) {
        for mut datagram in mail_for(sim, self.address) {
            if self.link.open(sim.now, &mut datagram).is_ok() {
                while let Some(bytes) = self.link.next_message() {
                    self.messages.extend(ToClient::decode(bytes, &mut Codec::default()).unwrap());
                }
            }
        }
    }

    pub fn ended(&self, sim: &Sim) -> Option<Reason> {
        self.link.ended(sim.now).map(|ended| ended.reason())
    }
}

/// Takes what the room has sent to an address that no peer has.
pub fn mail_for(sim: &mut Sim, address: SocketAddr) -> Vec<Vec<u8>> {
    sim.strays.extract_if(.., |(to, _)| to.peer == address).map(|(_, datagram)| datagram).collect()
}
