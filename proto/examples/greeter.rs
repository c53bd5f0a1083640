//! Circles on the spot, and greets each player who comes into sight: `cargo run -p krait-proto --example greeter [ADDR]`

use std::collections::HashSet;
use std::time::Duration;

use krait_proto::client::{Audience, Client, Event, Options};
use krait_proto::{Heading, Steering};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:7777".into());
    let (mut client, mut greeted) =
        (Client::connect(address, Options::named("Greeter".parse()?))?, HashSet::new());
    loop {
        client.update();
        while let Some(event) = client.next_event() {
            match event {
                Event::Died(_) => client.respawn(),
                Event::Chat(line) => println!("{}: {}", line.name, line.text),
                Event::Disconnected(why) => return Err(why.into()),
                _ => {}
            }
        }
        let scene = client.scene();
        let turn = scene.own().map(|own| Heading::from_radians(own.heading.radians() + 1.0));
        // A name is empty until the client has asked for it.
        let mut players = scene.snakes.iter().filter(|snake| !snake.own && !snake.who.name.is_empty());
        let newcomer = players.find(|snake| snake.who.player.is_some_and(|player| greeted.insert(player)));
        if let Some(name) = newcomer.map(|snake| snake.who.name.clone()) {
            // It fails only in a room without chat.
            _ = client.say(Audience::Room, &format!("I see you, {name}"));
        }
        turn.into_iter().for_each(|heading| client.steer(Steering::new(heading, false)));
        std::thread::sleep(Duration::from_millis(16));
    }
}
