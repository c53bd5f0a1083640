//! Playing on a server, or watching its room.

use std::time::Duration;

use krait_proto::client::{Event, Options, Scene};
use krait_proto::{Role, Rules, SnakeId, SteeringMode};
use macroquad::prelude::KeyCode;

use crate::connection::Connection;
use crate::controls::{self, Controls};
use crate::draw::{Arena, Canvas};
use crate::feed::{Feed, Line};
use crate::hud::{self, cards, network::Monitor};
use crate::input::Input;
use crate::viewport::{Viewport, vector};
use crate::window::Screen;
use crate::words;

/// How long the main controls stay on show after joining.
const HINT_TIME: Duration = Duration::from_secs(8);
const CONFIRM_KEYS: [KeyCode; 3] = [KeyCode::Space, KeyCode::Enter, KeyCode::KpEnter];
const KEYS: &[(&str, &str)] = &[
    ("Mouse, arrows, WASD", "Steer"),
    ("Button, Space, Shift", "Boost, while held"),
    ("Click, Space, Enter", "Play again"),
    ("V", "Spectate after a death; play from spectating"),
    ("← →, click a snake", "Spectating: follow another"),
    ("L", "Spectating: follow the leader"),
    ("N, F3", "Network figures"),
];

/// The end of the player's last snake.
struct Ending {
    headline: String,
    score: u32,
    at: Duration,
    lived: Duration,
}

/// What lasts for one seat in one room.
#[derive(Default)]
struct Stay {
    scene: Scene,
    feed: Feed,
    joined_at: Duration,
    spawned_at: Duration,
    /// By the present snake, or the last.
    kills: u32,
    ending: Option<Ending>,
}

pub struct Game {
    connection: Connection,
    rules: Rules,
    role: Role,
    stay: Stay,
    best_score: u32,
    controls: Controls,
    arena: Arena,
    monitor: Monitor,
    show_network: bool,
    show_keys: bool,
}

impl Game {
    pub fn new(address: String, options: Options) -> Self {
        Self {
            role: options.role,
            connection: Connection::new(address, options),
            rules: Rules::default(),
            stay: Stay::default(),
            best_score: 0,
            controls: Controls::default(),
            arena: Arena::default(),
            monitor: Monitor::default(),
            show_network: false,
            show_keys: false,
        }
    }

    fn viewport(&self, input: &Input) -> Viewport {
        Viewport::new(input.window, self.stay.scene.camera, self.stay.scene.view_size)
    }

    fn steer(&mut self, input: &Input) {
        let viewport = self.viewport(input);
        let (Some(client), Some(own)) = (self.connection.client(), self.stay.scene.own()) else { return };
        let head = viewport.place(vector(own.head));
        for steering in self.controls.steer(input, self.rules.steering, head, own.heading) {
            client.steer(steering);
        }
    }

    fn take(&mut self, event: Event, now: Duration) {
        let stay = &mut self.stay;
        if let Event::Died(death) | Event::Killed(death) | Event::Witnessed(death) = &event {
            let own = !matches!(event, Event::Witnessed(_));
            stay.feed.push(Line::new(&death.victim, death.cause, death.killer.as_ref(), own, now));
        }
        match event {
            Event::Joined => self.take_seat(now),
            Event::Spawned(_) => {
                (stay.spawned_at, stay.kills, stay.ending) = (now, 0, None);
                self.controls.forget_heading();
            }
            Event::Died(death) => {
                let headline = words::obituary("You", death.cause, death.killer.as_ref());
                eprintln!("died with {} points: {headline}", death.score);
                self.best_score = self.best_score.max(death.score);

                stay.ending =
                    Some(Ending { headline, score: death.score, at: now, lived: now - stay.spawned_at });
            }
            Event::Killed(_) => stay.kills += 1,

            _ => {}
        }
    }

    fn take_seat(&mut self, now: Duration) {
        let Some(client) = self.connection.client() else { return };
        self.rules = client.rules().cloned().unwrap_or_default();
        self.role = client.role().unwrap_or_default();
        self.stay = Stay { joined_at: now, ..Stay::default() };
        (self.arena, self.monitor) = Default::default();
        let seat = format!("as a {:?}, with {:?} steering", self.role, self.rules.steering);
        eprintln!("joined {} {}", self.connection.address(), seat.to_lowercase());
    }

    /// Acts on all but steering. `leader` is the snake whose row on the leaderboard was clicked.
    fn obey(&mut self, input: &Input, leader: Option<SnakeId>) {
        let (viewport, scene) = (self.viewport(input), &self.stay.scene);
        let spectating = self.role == Role::Spectator;
        if input.pressed(&[KeyCode::V]) && self.connection.can_change_role() && scene.own().is_none() {
            self.connection.rejoin(input.now, Some(if spectating { Role::Player } else { Role::Spectator }));
        }
        let Some(client) = self.connection.client() else { return };
        if spectating {
            let leaders: Vec<SnakeId> = scene.standings.leaders.iter().map(|leader| leader.who.id).collect();
            let clicked = || controls::snake_at(scene, &viewport, input.click?);
            let stepped =
                controls::cycle(&leaders, scene.focus, input.steps(&[KeyCode::Left], &[KeyCode::Right]));
            let chosen = leader.or_else(clicked).or(stepped);
            if chosen.is_some() || input.pressed(&[KeyCode::L]) {
                client.follow(chosen);
            }
        } else if scene.respawn_in == Some(Duration::ZERO) && confirms(input) {
            client.respawn();
        }
    }

    fn draw_room(&mut self, input: &Input, canvas: &mut Canvas) -> Option<SnakeId> {
        let (viewport, Stay { scene, feed, .. }) = (self.viewport(input), &self.stay);
        self.arena.draw(canvas, scene, &self.rules, &viewport, input.now);
        hud::minimap(canvas, scene, &self.rules, &viewport);
        let switch = self.connection.can_change_role();
        if self.role == Role::Spectator {
            hud::watching(canvas, "SPECTATING", scene);
            let play = if switch { "V to play  ·  " } else { "" };
            hud::hint(
                canvas,
                &format!("← → or click to follow  ·  L for the leader  ·  {play}F1 for keys"),
                1.0,
            );
        } else if let Some(respawn_in) = scene.respawn_in {
            let ending = self.stay.ending.as_ref();
            let summary = cards::Summary {
                headline: ending.map_or("You died".into(), |ending| ending.headline.clone()),
                score: ending.map_or(scene.score, |ending| ending.score),
                best_score: self.best_score,
                lived: ending.map_or(Duration::ZERO, |ending| ending.lived),
                kills: self.stay.kills,
                shown_for: ending.map_or(Duration::MAX, |ending| input.now - ending.at),
                respawn_in,
                may_spectate: switch,
            };
            cards::death(canvas, &summary);
        } else {
            hud::score(canvas, scene, &self.rules);
            let steer =
                if self.rules.steering == SteeringMode::Pivot { "Arrow keys" } else { "Mouse or arrows" };
            let opacity = (self.stay.joined_at + HINT_TIME).saturating_sub(input.now).as_secs_f32().min(1.0);
            hud::hint(canvas, &format!("{steer} to steer  ·  hold Space to boost  ·  F1 for keys"), opacity);
        }
        hud::kill_feed(canvas, feed, input.now);
        hud::leaderboard(canvas, scene, input.click)
    }
}

impl Screen for Game {
    fn frame(&mut self, input: &Input, canvas: &mut Canvas) -> anyhow::Result<()> {
        // Steering goes in before the scene comes out, so that this very frame shows it.
        self.steer(input);
        for event in self.connection.update(input.now) {
            self.take(event, input.now);
        }
        match self.connection.client() {
            Some(client) => {
                self.stay.scene.clone_from(client.scene());
                self.monitor.sample(input.now, client.stats());
            }
            None => self.stay.scene = Scene::default(),
        }

        let notice = self.connection.notice(input.now);
        if self.stay.scene.view_size == [0.0; 2] {
            self.arena.draw_lobby(canvas, input.now);
            cards::title(canvas);
        } else {
            let leader = self.draw_room(input, canvas);
            self.obey(input, leader);
            if notice.is_none() && self.monitor.is_stalled() {
                hud::warning(canvas, "The server has gone quiet");
            }
        }
        if let Some(notice) = notice {
            cards::notice(canvas, &notice, input.now);
            if !notice.trying && confirms(input) {
                self.connection.rejoin(input.now, None);
            }
        }

        self.show_network ^= input.pressed(&[KeyCode::N, KeyCode::F3]);
        self.show_keys ^= input.pressed(&[KeyCode::F1]);
        if self.show_network && self.connection.client().is_some() {
            self.monitor.draw(canvas);
        }
        if self.show_keys {
            cards::keys(canvas, KEYS);
        }
        Ok(())
    }

    fn dismiss(&mut self) -> bool {
        std::mem::take(&mut self.show_keys)
    }

    fn scene(&self) -> &Scene {
        &self.stay.scene
    }
}

fn confirms(input: &Input) -> bool {
    input.click.is_some() || input.pressed(&CONFIRM_KEYS)
}
