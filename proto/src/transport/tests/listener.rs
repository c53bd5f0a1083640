use std::collections::BTreeMap;

use super::*;
use crate::random::Random;

/// A listener with the least of a room around it.
struct Server {
    listener: Listener,
    seats: BTreeMap<usize, Box<Link>>,
    joins: usize,
    sent: Vec<(Route, Vec<u8>)>,
}

impl Server {
    fn new(key: ServerKey) -> Self {
        let listener = Listener::new(key, ListenerConfig::default());
        Self { listener, seats: BTreeMap::new(), joins: 0, sent: Vec::new() }
    }

    fn receive(&mut self, now: Duration, from: Route, datagram: &[u8]) -> Result<(), Rejected> {
        let (mut datagram, len) = (datagram.to_vec(), datagram.len());
        let mut send = |to, reply: &[u8]| self.sent.push((to, reply.to_vec()));
        let bounded = |to, reply: &[u8]| {
            assert!(reply.len() <= len, "{} B in reply to {len} B", reply.len());
            send(to, reply);
        };
        match self.listener.receive(now, from, &mut datagram, bounded) {
            Incoming::Sealed { seat } => {
                self.listener.open(now, from, self.seats.get_mut(&seat).unwrap(), &mut datagram, send)?;
            }
            Incoming::Accepted(Accepted { mut link, replaces }) => {
                assert_eq!(messages(&mut link), [b"join"]);
                if let Some(seat) = replaces {
                    self.listener.close(now, &mut self.seats.remove(&seat).unwrap(), Reason::Replaced, send);
                }
                self.joins += 1;
                self.listener.set_seat(link.id(), self.joins);
                self.seats.insert(self.joins, link);
            }
            Incoming::Handshake => {}
            Incoming::Rejected(rejected) => return Err(rejected),
        }
        Ok(())
    }

    fn close(&mut self, now: Duration, seat: usize, reason: Reason) {
        let send = |to, reply: &[u8]| self.sent.push((to, reply.to_vec()));
        self.listener.close(now, &mut self.seats.remove(&seat).unwrap(), reason, send);
    }

    /// A Hello with a valid cookie, unless the request for one was throttled.
    fn hello_with_cookie(&mut self, now: Duration, from: Route, number: u32) -> Option<[u8; 128]> {
        let ephemeral = std::array::from_fn(|index| number.to_le_bytes()[index % 4]);
        self.receive(now, from, &handshake::hello(&ephemeral, None)).ok()?;
        Some(handshake::hello(&ephemeral, self.sent.pop()?.1.last_chunk()))
    }
}

struct Client {
    route: Route,
    dialer: Dialer,
    link: Option<Link>,
    failure: Option<DialError>,
}

struct Network {
    now: Duration,
    ticks: usize,
    key: ServerKey,
    server: Server,
    clients: BTreeMap<SocketAddr, Client>,
    up: Pipe<Route>,
    down: Pipe<Route>,
    /// All that reached the server.
    recording: Vec<(Route, Vec<u8>)>,
}

impl Network {
    fn new(seed: u64, conditions: Conditions) -> Self {
        println!("seed {seed}");
        let (key, up, down) =
            (ServerKey::generate(), Pipe::new(seed, conditions), Pipe::new(!seed, conditions));
        let (server, clients) = (Server::new(key.clone()), BTreeMap::new());
        Self { now: Duration::ZERO, ticks: 0, key, server, clients, up, down, recording: Vec::new() }
    }

    /// A network on which one client has joined from `HOME`, in seat 1.
    fn joined() -> Self {
        let mut network = Self::new(1, delayed(20));
        network.dial(HOME, None);
        network.run(ms(500));
        assert_eq!(network.server.seats.len(), 1);
        network
    }

    fn dial(&mut self, address: &str, pinned: Option<ServerPublicKey>) {
        let (route, dialer) = (route(address), Dialer::new(self.now, pinned, DEFAULT_TIMEOUT));
        self.clients.insert(route.peer, Client { route, dialer, link: None, failure: None });
    }

    fn client(&mut self, address: &str) -> &mut Client {
        self.clients.get_mut(&route(address).peer).unwrap()
    }

    fn link(&mut self, address: &str) -> &mut Link {
        self.client(address).link.as_mut().unwrap()
    }

    fn run(&mut self, time: Duration) {
        (0..=time.as_nanos() / TICK.as_nanos()).for_each(|_| self.tick());
    }

    fn tick(&mut self) {
        (self.now, self.ticks) = (self.now + TICK, self.ticks + 1);
        let (now, sends) = (self.now, self.ticks.is_multiple_of(3));
        while let Some((to, mut datagram)) = self.down.receive(now) {
            let Some(client) = self.clients.get_mut(&to.peer) else { continue };
            if let Some(link) = &mut client.link {
                let _ = link.open(now, &mut datagram);
            } else if let Ok(Some(link)) = client.dialer.receive(now, &datagram) {
                client.link.insert(link).queue(b"join").unwrap();
            }
        }
        let mut out = [0; MAX_DATAGRAM_BYTES];
        for client in self.clients.values_mut() {
            match (client.dialer.poll(now, &mut out), &mut client.link) {
                (Ok(Some(len)), _) => self.up.send(now, client.route, &out[..len]),
                (Err(error), _) => client.failure = Some(error),
                (_, Some(link)) if sends => self.up.send(now, client.route, &seal(link, now, &[])),
                _ => {}
            }
        }

        let server = &mut self.server;
        while let Some((from, datagram)) = self.up.receive(now) {
            let _ = server.receive(now, from, &datagram);
            self.recording.push((from, datagram));
        }
        assert!(server.listener.tick(now, |to, reply| server.sent.push((to, reply.to_vec()))) <= 12);
        for link in server.seats.values_mut().filter(|_| sends) {
            server.sent.push((link.route(), seal(link, now, b"snapshot")));
        }
        server.sent.drain(..).for_each(|(to, datagram)| self.down.send(now, to, &datagram));
    }
}

const HOME: &str = "192.0.2.1:5000";
const AWAY: &str = "198.51.100.7:6000";

#[test]
fn clients_join_over_a_dreadful_link_and_a_seed_fixes_how() {
    let trace = |seed| {
        let mut network = Network::new(seed, Conditions { corruption: 0.1, ..dreadful() });
        (1..=20).for_each(|host| network.dial(&format!("192.0.2.{host}:1"), None));
        network.run(ms(12_000));
        assert_eq!(network.server.joins, 20);
        network.recording.into_iter().map(|(from, datagram)| (from, datagram.len())).collect::<Vec<_>>()
    };
    (0..5).for_each(|seed| assert!(trace(seed) == trace(seed)));
}

#[test]
fn a_client_learns_the_key_or_insists_on_its_own() {
    let mut network = Network::joined();
    let (found, pinned) = (network.key.public(), ServerKey::generate().public());
    assert_eq!(network.client(HOME).dialer.server_key(), Some(found));
    network.dial("192.0.2.2:1", Some(found));
    network.dial(AWAY, Some(pinned));
    network.run(ms(500));
    assert_eq!(network.client(AWAY).failure, Some(DialError::WrongKey { pinned, found }));
    assert_eq!(network.server.joins, 2);
}

#[test]
fn a_dialer_without_an_answer_gives_up() {
    let mut network = Network::new(1, Conditions { outage: true, ..delayed(0) });
    network.dial(HOME, None);
    network.run(DEFAULT_TIMEOUT);
    assert_eq!(network.client(HOME).failure, Some(DialError::NoAnswer));
}

#[test]
fn a_dialer_gets_past_a_restart_in_mid_handshake() {
    let mut network = Network::new(1, delayed(20));
    network.dial(HOME, None);
    network.run(ms(50));
    network.server = Server::new(network.key.clone());
    network.run(ms(1500));
    assert_eq!(network.server.joins, 1);
}

#[test]
fn another_version_is_refused_by_naming_both() {
    let mut server = Server::new(ServerKey::generate());
    let (mut dialer, mut hello) = (Dialer::new(ms(0), None, DEFAULT_TIMEOUT), [0; MAX_DATAGRAM_BYTES]);
    dialer.poll(ms(0), &mut hello).unwrap();
    hello[6..8].copy_from_slice(&[0, 99]);
    assert_eq!(server.receive(ms(0), route(HOME), &hello[..300]), Err(Rejected::WrongVersion));
    let (_, mut refusal) = server.sent.pop().unwrap();
    assert_eq!(
        Reason::decode(refusal[16], &refusal[17..]),
        Reason::WrongVersion { client: 99, server: PROTOCOL_VERSION }
    );
    assert!(matches!(dialer.receive(ms(0), &refusal), Ok(None)), "that was not the version that it sent");

    refusal[17..].rotate_left(2);
    let reason = Reason::WrongVersion { client: PROTOCOL_VERSION, server: 99 };
    assert_eq!(dialer.receive(ms(0), &refusal).unwrap_err(), DialError::Refused(reason));
}

#[test]
fn junk_is_dropped_unanswered_and_forged_sources_leave_no_state() {
    let Network { mut server, now, recording, .. } = Network::joined();
    let mut random = Random::new(1, 0);
    for len in 0..1500 {
        let junk: Vec<_> = (0..len).map(|_| random.bits() as u8).collect();
        let rejected = server.receive(now, route(AWAY), &junk).unwrap_err();
        assert_eq!(
            (rejected == Rejected::Oversized, Rejected::ALL[rejected.index()]),
            (len > 1200, rejected)
        );
    }
    for (_, datagram) in &recording {
        (0..datagram.len())
            .for_each(|len| assert!(server.receive(now, route(AWAY), &datagram[..len]).is_err()));
    }
    assert!(server.sent.is_empty());
    for host in 0..=255 {
        let forged = route(&format!("203.0.113.{host}:1"));
        let _ = server.receive(now, forged, &recording[0].1);
        assert_eq!(server.receive(now, forged, &recording[1].1), Err(Rejected::BadCookie));
    }
    assert_eq!(server.listener.handshakes_held(), 1);
}

#[test]
fn a_recording_played_again_is_ignored_also_after_a_restart() {
    let Network { mut server, key, now, recording, .. } = Network::joined();
    let play = |server: &mut Server, now| {
        // The first is the request for a cookie, which anyone may make.
        for (from, datagram) in &recording[1..] {
            assert!(server.receive(now, *from, datagram).is_err());
            assert_eq!(server.listener.tick(now, |_, _| {}), 0);
        }
    };
    play(&mut server, now);
    server.close(now, 1, Reason::Kicked);
    (0..30).for_each(|second| play(&mut server, now + ms(1000) * second));
    assert_eq!((server.joins, server.listener.handshakes_held()), (1, 0));
    play(&mut Server::new(key), now);
}

#[test]
fn a_restarted_client_replaces_its_stale_link_at_its_first_sealed_datagram() {
    let mut network = Network::joined();
    network.dial(HOME, None);
    while network.client(HOME).link.is_none() {
        assert!(network.server.seats.keys().eq(&[1]));
        network.tick();
    }
    network.run(ms(200));
    assert!(network.server.seats.keys().eq(&[2]));
    let now = network.now;
    assert_eq!(network.link(HOME).ended(now), None);
}

#[test]
fn a_crashed_client_s_late_first_datagram_does_not_replace_its_successor() {
    let mut network = Network::new(1, delayed(20));
    network.dial(HOME, None);
    while network.client(HOME).link.is_none() {
        network.tick();
    }
    let now = network.now;
    let late = seal(network.link(HOME), now, &[]);
    network.up = Pipe::new(1, delayed(20));

    network.dial(HOME, None);
    network.run(ms(500));
    assert_eq!(network.server.receive(network.now, route(HOME), &late), Err(Rejected::Closed));
    assert!(network.server.seats.keys().eq(&[1]));
}

#[test]
fn a_client_that_moves_keeps_its_link_and_frees_its_old_address() {
    let mut network = Network::joined();
    network.up.conditions.loss = 0.25;
    network.down.conditions.loss = 0.25;
    let client = network.clients.remove(&route(HOME).peer).unwrap();
    network.clients.insert(route(AWAY).peer, Client { route: route(AWAY), ..client });
    network.run(ms(2000));
    assert_eq!(network.server.seats[&1].route(), route(AWAY));

    network.dial(HOME, None);
    network.run(ms(5000));
    assert!(network.server.seats.keys().eq(&[1, 2]));
    network.dial(AWAY, None);
    network.run(ms(5000));
    assert!(network.server.seats.keys().eq(&[2, 3]));
}

#[test]
fn a_forged_source_draws_only_small_probes_which_are_never_baselines() {
    let mut network = Network::joined();
    let (mut now, mut probes) = (network.now, Vec::new());
    for _ in 0..40 {
        now += ms(200);
        let datagram = seal(network.link(HOME), now, &[]);
        network.server.receive(now, route(AWAY), &datagram).unwrap();
        probes.extend(network.server.sent.drain(..).map(|(_, probe)| probe));
    }
    assert!((1..=40 * 26).contains(&probes.concat().len()));

    // Even the right answer proves nothing unless it comes by the new route.
    let probe = network.link(HOME).open(now, probes.last_mut().unwrap()).unwrap().sequence;
    let answer = seal(network.link(HOME), now, &[]);
    network.server.receive(now, route(HOME), &answer).unwrap();
    assert_eq!(network.server.seats[&1].route(), route(HOME));
    assert!(network.server.seats[&1].newest_acked() < Some(probe));
}

#[test]
fn a_lost_goodbye_is_repeated() {
    let mut network = Network::joined();
    network.server.close(network.now, 1, Reason::Full);
    network.server.sent.clear();
    network.run(ms(300));
    let now = network.now;
    assert_eq!(network.link(HOME).ended(now), Some(Ended::Goodbye(Reason::Full)));
}

#[test]
fn an_address_or_a_slash_64_is_capped_until_a_link_closes() {
    for address in [|n| format!("192.0.2.1:{n}"), |n| format!("[2001:db8::{n}]:1")] as [fn(u32) -> String; 2]
    {
        let mut network = Network::new(1, delayed(200));
        (1..=40).for_each(|n| network.dial(&address(n), None));
        network.run(ms(4000));
        let (now, refusal) = (network.now, Reason::TooManyFromAddress);
        let told = |client: &&Client| match &client.link {
            Some(link) => link.ended(now) == Some(Ended::Goodbye(refusal)),
            None => client.failure == Some(DialError::Refused(refusal)),
        };
        assert_eq!((network.server.seats.len(), network.clients.values().filter(told).count()), (32, 8));

        let seated = network.server.seats[&2].route().peer.to_string();
        for address in [&address(41), &seated, "[2001:db8:0:1::1]:1"] {
            network.dial(address, None);
        }
        network.run(ms(2000));
        assert_eq!(network.client(&address(41)).failure, Some(DialError::Refused(refusal)));
        assert_eq!((network.server.joins, network.server.seats.len()), (34, 33));

        network.server.close(network.now, 1, Reason::Kicked);
        network.dial(&address(42), None);
        network.run(ms(2000));
        assert_eq!(network.server.joins, 35);
    }
}

#[test]
fn two_thousand_trusted_clients_are_in_within_three_and_a_half_seconds() {
    let mut network = Network::new(1, delayed(0));
    (1..=2000).for_each(|port| network.dial(&format!("127.0.0.1:{port}"), None));
    network.dial(HOME, None);
    network.run(ms(200));
    assert!(network.client(HOME).link.is_some(), "another address does not wait behind them");
    network.run(ms(3300));
    assert_eq!(network.server.seats.len(), 2001);
}

#[test]
fn a_newcomer_joins_at_once_during_a_flood_of_handshakes() {
    let mut network = Network::new(1, delayed(20));
    let (mut hellos, mut number) = (Vec::new(), 0);
    for tick in 0..90 {
        // 50,000 a second: a third ask for cookies, a third bring them, and a third are junk.
        for index in 0..280 {
            number += 1;
            let from = route(&format!("127.0.0.2:{}", 1 + number % 60_000));
            hellos.extend(
                network.server.hello_with_cookie(network.now, from, number).map(|hello| (from, hello)),
            );
            let (from, hello) = hellos[hellos.len() - 1 - index % hellos.len()];
            let _ = network.server.receive(network.now, from, &hello);
            assert!(network.server.receive(network.now, from, &hello[1..]).is_err());
        }
        if tick == 70 {
            network.dial(HOME, None);
        }
        network.tick();
    }
    assert_eq!(network.server.joins, 1);
    assert_eq!(network.server.listener.handshakes_held(), 64 + 1);
}

#[test]
fn handshakes_from_many_addresses_hold_bounded_state_that_expires() {
    let mut server = Server::new(ServerKey::generate());
    for number in 0..5000 {
        let from = route(&format!("[2001:db8:{number:x}::1]:1"));
        if let Some(hello) = server.hello_with_cookie(ms(0), from, number) {
            let _ = server.receive(ms(0), from, &hello);
        }
        if number % 250 == 0 {
            server.listener.tick(ms(0), |_, _| {});
        }
    }
    assert!((1024..=1024 + 20 * 12).contains(&server.listener.handshakes_held()));
    (0..1000).for_each(|tick| _ = server.listener.tick(TICK * tick, |_, _| {}));
    assert_eq!(server.listener.handshakes_held(), 0);
}
