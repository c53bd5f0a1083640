//! Playing on a server, or watching its room.

use std::time::Duration;

use krait_proto::client::{Death, Event, Options, Scene};
use krait_proto::{Role, Rules, SnakeId, SteeringMode};
use macroquad::prelude::KeyCode;

use crate::chat::Chat;
use crate::connection::Connection;
use crate::controls::{self, Controls};
use crate::draw::{ArenaRenderer, Canvas};
use crate::fatal_moment::{FatalMoment, Marks};
use crate::format;
use crate::hud::{self, cards, network::NetworkMonitor};
use crate::input::Input;
use crate::kill_feed::{KillFeed, Line};
use crate::viewport::{Viewport, vector};
use crate::window::Screen;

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
    ("T, Y", "Chat to the room, or to your team"),
    ("N, F3", "Network figures"),
];

/// The end of the player's last snake.
struct LastDeath {
    headline: String,
    score: u32,
    at: Duration,
    lived: Duration,
}

/// What is kept from joining a room until leaving it.
#[derive(Default)]
struct RoomState {
    scene: Scene,
    feed: KillFeed,
    chat: Chat,
    joined_at: Duration,
    spawned_at: Duration,
    /// Kills by the present snake, or by the last one while the player is dead.
    kills: u32,
    last_death: Option<LastDeath>,
    /// The player's death, from the news of it until a scene lacks their snake; then its picture.
    dying: Option<Death>,
    fatal_moment: Option<FatalMoment>,
}

impl RoomState {
    fn take_scene(&mut self, scene: &Scene, now: Duration) {
        if let Some(death) = self.dying.take_if(|_| scene.own().is_none()) {
            self.fatal_moment = FatalMoment::new(&death, &self.scene, scene, now);
        }
        self.scene.clone_from(scene);
        self.fatal_moment.iter().for_each(|moment| moment.show(&mut self.scene, now));
    }

    fn marks(&self, now: Duration) -> Marks {
        self.fatal_moment.as_ref().map_or_else(Marks::default, |moment| moment.marks(now))
    }
}

pub struct Game {
    connection: Connection,
    rules: Rules,
    role: Role,
    room: RoomState,
    best_score: u32,
    controls: Controls,
    arena: ArenaRenderer,
    monitor: NetworkMonitor,
    show_network: bool,
    show_keys: bool,
}

impl Game {
    pub fn new(address: String, options: Options) -> Self {
        Self {
            role: options.role,
            connection: Connection::new(address, options),
            rules: Rules::default(),
            room: RoomState::default(),
            best_score: 0,
            controls: Controls::default(),
            arena: ArenaRenderer::default(),
            monitor: NetworkMonitor::default(),
            show_network: false,
            show_keys: false,
        }
    }

    fn viewport(&self, input: &Input) -> Viewport {
        Viewport::new(input.window, self.room.scene.camera, self.room.scene.view_size)
    }

    fn steer(&mut self, input: &Input) {
        let viewport = self.viewport(input);
        let (Some(client), Some(own)) = (self.connection.client(), self.room.scene.own()) else { return };
        let head = viewport.place(vector(own.head));
        for steering in self.controls.steer(input, self.rules.steering, head, own.heading) {
            client.steer(steering);
        }
    }

    fn handle_event(&mut self, event: Event, now: Duration) {
        let room = &mut self.room;
        if let Event::Died(death) | Event::Killed(death) | Event::Witnessed(death) = &event {
            let own = !matches!(event, Event::Witnessed(_));
            room.feed.push(Line::new(
                &death.victim,
                format::cause_phrase(death.cause, &death.cause_text),
                death.killer.as_ref(),
                own,
                now,
            ));
        }
        match event {
            Event::Joined => self.take_seat(now),
            Event::Spawned(_) => {
                (room.spawned_at, room.kills, room.last_death) = (now, 0, None);
                (room.dying, room.fatal_moment) = (None, None);
                self.controls.forget_heading();
            }
            Event::Died(death) => {
                let headline = format::describe_death(
                    "You",
                    format::cause_phrase(death.cause, &death.cause_text),
                    death.killer.as_ref(),
                );
                eprintln!("died with {} points: {headline}", death.score);
                self.best_score = self.best_score.max(death.score);
                room.last_death =
                    Some(LastDeath { headline, score: death.score, at: now, lived: now - room.spawned_at });
                room.dying = Some(death);
            }
            Event::Killed(_) => room.kills += 1,
            Event::Chat(line) => room.chat.push(line, now),
            _ => {}
        }
    }

    fn take_seat(&mut self, now: Duration) {
        let Some(client) = self.connection.client() else { return };
        self.rules = client.rules().cloned().unwrap_or_default();
        self.role = client.role().unwrap_or_default();
        self.room = RoomState { joined_at: now, ..RoomState::default() };
        (self.arena, self.monitor) = Default::default();
        let seat = format!("as a {:?}, with {:?} steering", self.role, self.rules.steering);
        eprintln!("joined {} {}", self.connection.address(), seat.to_lowercase());
    }

    /// Acts on all but steering. `leader` is the snake whose row on the leaderboard was clicked.
    fn handle_input(&mut self, input: &Input, leader: Option<SnakeId>) {
        let (viewport, scene) = (self.viewport(input), &self.room.scene);
        let spectating = self.role == Role::Spectator;
        if input.pressed(&[KeyCode::V]) && self.connection.can_change_role() && scene.own().is_none() {
            self.connection.rejoin(input.now, Some(if spectating { Role::Player } else { Role::Spectator }));
        }
        let Some(client) = self.connection.client() else { return };
        if spectating || scene.held {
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
        let (viewport, RoomState { scene, feed, .. }) = (self.viewport(input), &self.room);
        self.arena.draw(canvas, scene, self.room.marks(input.now), &self.rules, &viewport, input.now);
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
        } else if scene.held {
            hud::watching(canvas, "WAITING TO PLAY", scene);
            hud::hint(
                canvas,
                "You join as soon as the game allows  ·  ← → or click to follow  ·  L for the leader",
                1.0,
            );
        } else if let Some((respawn_in, last_death)) = scene.respawn_in.zip(self.room.last_death.as_ref()) {
            let summary = cards::LifeSummary {
                headline: last_death.headline.clone(),
                score: last_death.score,
                best_score: self.best_score,
                lived: last_death.lived,
                kills: self.room.kills,
                shown_for: input.now - last_death.at,
                respawn_in,
                may_spectate: switch,
            };
            cards::death(canvas, &summary);
        } else {
            hud::score(canvas, scene, &self.rules);
            let steer =
                if self.rules.steering == SteeringMode::Pivot { "Arrow keys" } else { "Mouse or arrows" };
            let opacity = (self.room.joined_at + HINT_TIME).saturating_sub(input.now).as_secs_f32().min(1.0);
            let chat = if scene.may_chat { "T to chat  ·  " } else { "" };
            hud::hint(
                canvas,
                &format!("{steer} to steer  ·  hold Space to boost  ·  {chat}F1 for keys"),
                opacity,
            );
        }
        hud::kill_feed(canvas, feed, input.now);
        hud::game::draw(canvas, scene);
        self.room.chat.draw(canvas, scene, input.now);
        hud::leaderboard(canvas, scene, input.click)
    }
}

impl Screen for Game {
    fn frame(&mut self, input: &Input, canvas: &mut Canvas) -> anyhow::Result<()> {
        let (was_typing, without_keys) =
            (self.room.chat.is_typing(), Input { presses: Vec::new(), held: Vec::new(), ..input.clone() });
        if let Some(((audience, text), client)) =
            self.room.chat.handle_input(input, &self.room.scene).zip(self.connection.client())
        {
            client.say(audience, &text).unwrap_or_else(|why| eprintln!("not sent: {why}"));
        }
        let input = if was_typing { &without_keys } else { input };
        // Steering goes in before the scene comes out, so that this very frame shows it.
        self.steer(input);
        for event in self.connection.update(input.now) {
            self.handle_event(event, input.now);
        }
        match self.connection.client() {
            Some(client) => {
                self.room.take_scene(client.scene(), input.now);
                self.monitor.sample(input.now, client.stats());
            }
            None => self.room.scene = Scene::default(),
        }

        let notice = self.connection.notice(input.now);
        if self.room.scene.view_size == [0.0; 2] {
            self.arena.draw_lobby(canvas, input.now);
            cards::title(canvas);
        } else {
            let leader = self.draw_room(input, canvas);
            self.handle_input(input, leader);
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
        self.room.chat.cancel() || std::mem::take(&mut self.show_keys)
    }

    fn scene(&self) -> &Scene {
        &self.room.scene
    }
}

fn confirms(input: &Input) -> bool {
    input.click.is_some() || input.pressed(&CONFIRM_KEYS)
}
