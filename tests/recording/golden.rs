//! A file of version 1, which every release must play the same. Never write it again.

use crate::common::ms;
use crate::open;

pub const VERSION_1: &[u8] = include_bytes!("version-1.krait");

#[test]
fn a_file_of_version_1_plays_as_it_always_has() {
    let mut playback = open(VERSION_1).unwrap();
    let mut story = format!("{} ticks, {:?}\n", playback.ticks(), playback.duration());
    for death in playback.deaths() {
        let (victim, killer) = (&death.victim.name, death.killer.as_ref().map(|killer| &killer.name));
        story +=
            &format!("{} {victim} {:?} {killer:?} {} {:?}\n", death.tick, death.cause, death.score, death.at);
    }
    for seconds in [0, 1, 9, 10] {
        playback.seek(ms(1000 * seconds)).unwrap();
        let scene = playback.scene();
        let worth: u32 = scene.pellets.iter().map(|pellet| u32::from(pellet.worth)).sum();
        story += &format!(
            "at {seconds} s: {} pellets worth {worth}, a score of {}\n",
            scene.pellets.len(),
            scene.score
        );
        for snake in &scene.snakes {
            story +=
                &format!("  {} {:.0?} {} {}\n", snake.who.name, snake.head, snake.segments.len(), snake.skin);
        }
    }
    assert_eq!(story.lines().collect::<Vec<_>>(), include_str!("version-1.txt").lines().collect::<Vec<_>>());
}
