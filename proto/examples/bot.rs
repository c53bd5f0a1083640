//! A complete bot, which heads for the nearest pellet and flees the nearest snake.
//!
//! `cargo run -p krait-proto --example bot -- 127.0.0.1:7777`

use std::{env, error::Error, thread, time::Duration};

use krait_proto::Steering;
use krait_proto::client::{Client, Event, Options, Point, Scene};

fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:7777".into());
    let mut client = Client::connect(address, Options::named("Example bot".parse()?))?;
    loop {
        client.update();
        while let Some(event) = client.next_event() {
            match event {
                Event::Joined => println!("joined"),
                Event::Killed(death) => println!("killed {}", death.victim.name),
                Event::Died(death) => println!("died with {} points", death.score),
                Event::Disconnected(why) => return Err(why.to_string().into()),
                _ => {}
            }
        }
        let scene = client.scene();
        if scene.respawn_in == Some(Duration::ZERO) {
            client.respawn();
        } else if let Some(steering) = decide(scene) {
            client.steer(steering);
        }
        thread::sleep(Duration::from_millis(16));
    }
}

fn decide(scene: &Scene) -> Option<Steering> {
    let head = scene.own()?.head;
    let by_distance = |a: &Point, b: &Point| head.distance(*a).total_cmp(&head.distance(*b));
    let bodies = scene.snakes.iter().filter(|snake| !snake.own).flat_map(|snake| &snake.segments);
    if let Some(threat) = bodies.copied().min_by(by_distance).filter(|&near| head.distance(near) < 150.0) {
        return Some(Steering::new(threat.heading_to(head), true));
    }
    let food = scene.pellets.iter().filter(|pellet| pellet.swallowed.is_none()).map(|pellet| pellet.position);
    Some(Steering::new(head.heading_to(food.min_by(by_distance)?), false))
}
