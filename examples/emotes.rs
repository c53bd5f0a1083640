//! A room inside a program of its own, with emotes as the game's own messages.
//!
//! ```text
//! cargo run --example emotes -- serve 127.0.0.1:7777
//! cargo run --example emotes -- say 127.0.0.1:7777 Ada wave
//! ```
//!
//! A client sends one byte, the number of an emote. Everyone then gets that byte and the sender's name.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use krait_proto::client::{self, Client, Options};
use krait_proto::{Name, PlayerId};
use krait_server::{Event, Room, Server, Settings};

const EMOTES: [&str; 4] = ["wave", "laugh", "hiss", "gg"];
/// Each emote goes to the whole room, so one player must not be able to fill everyone's queue.
const COOLDOWN: Duration = Duration::from_secs(1);
/// How long `say` stays to hear others.
const LISTEN: Duration = Duration::from_secs(3);

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", address] => serve(address),
        ["say", address, name, emote] => say(address, name, emote),
        _ => {
            eprintln!("usage: emotes serve ADDR\n       emotes say ADDR NAME {}", EMOTES.join("|"));
            std::process::exit(2)
        }
    }
}

fn serve(address: &str) -> anyhow::Result<()> {
    let mut settings = Settings::default();
    (settings.bind, settings.bots) = (address.parse()?, 100);
    let server = Server::bind(settings)?;
    println!("listening udp={}", server.local_addr());

    let mut emotes = Emotes::default();
    server.run(|room| {
        emotes.relay(room);
        ControlFlow::Continue(())
    })?;
    Ok(())
}

#[derive(Default)]
struct Emotes {
    last_sent: HashMap<PlayerId, Instant>,
}

impl Emotes {
    /// It runs between ticks, so it must not block.
    fn relay(&mut self, room: &mut Room) {
        let mut messages: Vec<Vec<u8>> = Vec::new();
        for event in room.events() {
            match event {
                // The bytes are whatever the client chose to send.
                Event::Message { player, bytes, .. } => {
                    let rested = self.last_sent.get(&player.id).is_none_or(|last| last.elapsed() >= COOLDOWN);
                    if rested && matches!(bytes[..], [emote] if usize::from(emote) < EMOTES.len()) {
                        self.last_sent.insert(player.id, Instant::now());
                        messages.push([bytes, player.name.as_str().as_bytes()].concat());
                    }
                }
                Event::Left { player, .. } => _ = self.last_sent.remove(&player.id),
                _ => {}
            }
        }
        for message in messages {
            for listener in room.players().map(|player| player.id).collect::<Vec<_>>() {
                // Someone who is away, or far behind, can do without an emote.
                let _ = room.send(listener, &message);
            }
        }
    }
}

fn say(address: &str, name: &str, emote: &str) -> anyhow::Result<()> {
    let emote = EMOTES.iter().position(|&known| known == emote).context("there is no such emote")?;
    let mut client = Client::connect(address, Options::named(name.parse()?))?;
    let mut joined: Option<Instant> = None;
    while joined.is_none_or(|joined| joined.elapsed() < LISTEN) {
        client.update();
        while let Some(event) = client.next_event() {
            match event {
                client::Event::Joined => {
                    client.send_custom(&[emote as u8])?;
                    joined = Some(Instant::now());
                }
                client::Event::Custom(message) => {
                    if let Some((name, emote)) = read_emote(&message) {
                        println!("{name}: {emote}");
                    }
                }
                client::Event::Disconnected(why) => bail!(why),
                _ => {}
            }
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    client.leave();
    Ok(())
}

fn read_emote(message: &[u8]) -> Option<(Name, &'static str)> {
    let (&emote, name) = message.split_first()?;
    Some((str::from_utf8(name).ok()?.parse().ok()?, EMOTES.get(usize::from(emote))?))
}
