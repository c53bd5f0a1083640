use std::collections::HashMap;

use super::*;
use crate::client::{Disconnect, Event, Options, Status};
use crate::message::{Codec, ToClient, Welcome};
use crate::transport::{DEFAULT_TIMEOUT, Incoming, Link, Listener, ListenerConfig, ServerKey};
use crate::{PlayerId, Role, Rules};

const FRAME: Duration = Duration::from_millis(10);
const SECOND: Duration = Duration::from_secs(1);

fn v4(host: u8) -> SocketAddr {
    ([127, 0, 0, host], 7777).into()
}

fn v6(host: u16) -> SocketAddr {
    ([0xfd00, 0, 0, 0, 0, 0, 0, host], 7777).into()
}

fn key(number: u8) -> ServerKey {
    ServerKey::from_bytes([number; 32])
}

/// It gives everyone the same seat.
struct Room {
    listener: Listener,
    link: Option<Link>,
    /// The address at which each request to join came.
    joins: Vec<SocketAddr>,
    is_overloaded: bool,
}

/// A client, and the rooms with keys 0 and 1, on a perfect link.
struct Network {
    now: Duration,
    session: Session,
    addresses: Addresses,
    rooms: [Room; 2],
    /// The room at each address that is not silent.
    routes: HashMap<SocketAddr, usize>,
    dialled: HashSet<SocketAddr>,
}

impl Network {
    fn new(all: &[SocketAddr], routes: &[(SocketAddr, usize)], options: Options) -> Self {
        let room = |number| Room {
            listener: Listener::new(key(number), ListenerConfig::default()),
            link: None,
            joins: Vec::new(),
            is_overloaded: false,
        };
        Self {
            now: Duration::ZERO,
            session: Session::new(options, Duration::ZERO),
            addresses: Addresses::new(in_dialling_order(all.to_vec())),
            rooms: [0, 1].map(room),
            routes: routes.iter().copied().collect(),
            dialled: HashSet::new(),
        }
    }

    fn frame(&mut self) {
        let (now, mut sent, mut replies) = (self.now, Vec::new(), Vec::new());
        self.addresses.transmit(&mut self.session, now, |to, datagram| sent.push((to, datagram.to_vec())));
        // A room sees the client at the address that it was reached by, and so answers from that.
        for (to, mut datagram) in sent {
            self.dialled.insert(to);
            let Some(room) = self.routes.get(&to).map(|&number| &mut self.rooms[number]) else { continue };
            let mut reply = |_, datagram: &[u8]| replies.push((to, datagram.to_vec()));
            match room.listener.receive(now, to.into(), &mut datagram, &mut reply) {
                Incoming::Accepted(accepted) => {
                    let (player, role, rules) = (PlayerId(0), Role::Player, Rules::default());
                    let welcome = Welcome { player, name: String::new(), role, rules, resume: [0; _] };
                    let link = room.link.insert(*accepted.link);
                    link.queue(ToClient::Welcome(welcome).encode(&mut Codec::default())).unwrap();
                    room.joins.push(to);
                }
                Incoming::Sealed { .. } => _ = room.link.as_mut().unwrap().open(now, &mut datagram),
                _ => {}
            }
            if !room.is_overloaded {
                room.listener.tick(now, &mut reply);
            }
            if let Some(link) = room.link.as_mut().filter(|_| room.joins.last() == Some(&to)) {
                let mut out = [0; MAX_DATAGRAM_BYTES];
                let length = link.seal(now, &mut out, |_, _| 0);
                replies.push((to, out[..length].to_vec()));
            }
        }
        for (from, mut datagram) in replies {
            self.addresses.receive(&mut self.session, now, from, &mut datagram);
        }
        self.now += FRAME;
    }

    fn next_event(&mut self, within: Duration) -> Option<Event> {
        let end = self.now + within;
        loop {
            match self.session.next_event() {
                None if self.now < end => self.frame(),
                event => return event,
            }
        }
    }
}

fn pinned() -> Options {
    Options { server_key: Some(key(0).public()), ..Options::default() }
}

fn failed(error: DialError) -> Option<Event> {
    Some(Event::Disconnected(Disconnect::Dial(error)))
}

#[test]
fn the_families_take_turns_even_in_a_list_that_is_cut_short() {
    assert_eq!(
        in_dialling_order([v6(1), v6(2), v6(1), v6(3), v4(2), v4(1)]),
        [v4(2), v6(1), v4(1), v6(2), v6(3)]
    );
    let order = in_dialling_order((1..200).map(v4).chain([v6(1)]));
    assert_eq!((order.len(), order[1]), (MAX_ADDRESSES, v6(1)));
}

#[test]
fn whichever_address_answers_is_joined_within_any_timeout() {
    for (count, timeout) in [(1, SECOND), (2, SECOND / 5), (5, DEFAULT_TIMEOUT), (64, SECOND)] {
        let all: Vec<_> =
            (1..=count).map(|host| if host % 2 == 1 { v6(host.into()) } else { v4(host) }).collect();
        for &live in all.iter().rev().take(5) {
            let mut network = Network::new(&all, &[(live, 0)], Options { timeout, ..pinned() });
            assert_eq!(network.next_event(timeout), Some(Event::Joined), "{live} of {count}");
        }
    }
}

#[test]
fn a_first_address_that_answers_spares_the_others() {
    let mut network = Network::new(&[v4(1), v6(1)], &[(v4(1), 0), (v6(1), 0)], Options::default());
    assert_eq!(network.next_event(SECOND), Some(Event::Joined));
    assert_eq!(network.next_event(2 * DEFAULT_TIMEOUT), None);
    assert_eq!(network.dialled, HashSet::from([v4(1)]));
}

#[test]
fn a_room_that_answers_at_two_addresses_at_once_is_asked_for_one_seat() {
    let mut network = Network::new(&[v4(1), v6(1)], &[], Options::default());
    assert_eq!(network.next_event(SECOND), None);
    network.routes.extend([(v4(1), 0), (v6(1), 0)]);
    // Both are due to try again by then.
    network.now += SECOND;
    assert_eq!(network.next_event(SECOND), Some(Event::Joined));
    assert_eq!((network.next_event(DEFAULT_TIMEOUT), network.rooms[0].joins.len()), (None, 1));
}

#[test]
fn a_room_with_another_key_or_that_never_finishes_is_passed_over() {
    for is_overloaded in [false, true] {
        let mut network = Network::new(&[v4(1), v4(2), v4(3)], &[(v4(1), 1), (v4(3), 0)], pinned());
        network.rooms[1].is_overloaded = is_overloaded;
        assert_eq!(network.next_event(SECOND), Some(Event::Joined));
        assert!(network.rooms[1].joins.is_empty());
    }
}

#[test]
fn a_refusal_does_not_cut_short_a_slow_handshake_elsewhere() {
    let mut network = Network::new(&[v4(1), v4(2)], &[(v4(1), 1), (v4(2), 0)], pinned());
    network.rooms[0].is_overloaded = true;
    assert_eq!(network.next_event(2 * WAIT_AFTER_REFUSAL), None);
    network.rooms[0].is_overloaded = false;
    assert_eq!(network.next_event(SECOND), Some(Event::Joined));
}

#[test]
fn when_all_fail_the_most_telling_cause_is_given_in_time() {
    let all = [v4(1), v6(1), v4(2)];
    for (routes, error) in [(&[][..], DialError::NoAnswer), (&[(v6(1), 0)], DialError::Unfinished)] {
        let mut network = Network::new(&all, routes, pinned());
        network.rooms[0].is_overloaded = true;
        assert_eq!(network.next_event(DEFAULT_TIMEOUT), None);
        assert_eq!(network.next_event(FRAME), failed(error));
    }
    let mut network = Network::new(&all, &[(v6(1), 1)], pinned());
    let wrong_key = DialError::WrongKey { pinned: key(0).public(), found: key(1).public() };
    assert_eq!(network.next_event(3 * SECOND), failed(wrong_key));
    assert_eq!(network.next_event(DEFAULT_TIMEOUT), None);
}

#[test]
fn leaving_ends_the_race() {
    let mut network = Network::new(&[v4(1), v4(2)], &[(v4(2), 0)], Options::default());
    network.frame();
    network.session.leave();
    (0..100).for_each(|_| network.frame());
    assert_eq!((network.session.status(), network.dialled), (Status::Closed, HashSet::from([v4(1)])));
}

#[test]
fn a_player_whose_family_fails_resumes_in_the_same_room_by_another_address() {
    let routes = [(v4(1), 0), (v6(1), 1), (v6(2), 0)];
    let mut network = Network::new(&routes.map(|route| route.0), &routes, Options::default());
    assert_eq!(network.next_event(SECOND), Some(Event::Joined));
    network.routes.remove(&v4(1));
    assert_eq!(network.next_event(3 * SECOND), Some(Event::Reconnecting));
    assert_eq!(network.next_event(SECOND), Some(Event::Resumed));
    assert_eq!(network.next_event(2 * DEFAULT_TIMEOUT), None);
    assert_eq!(network.rooms.map(|room| room.joins), [vec![v4(1), v6(2)], vec![]]);
}
