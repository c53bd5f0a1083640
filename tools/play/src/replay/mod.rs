//! Watching a recording.

mod playhead;
mod search_list;
mod timeline;

use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use krait_proto::client::Scene;
use krait_server::recording::Playback;
use macroquad::prelude::KeyCode;

use self::playhead::Playhead;
use self::search_list::{Choice, Entry, SearchList};
use self::timeline::Timeline;
use crate::draw::{ArenaRenderer, Canvas};
use crate::fatal_moment::Marks;
use crate::input::Input;
use crate::kill_feed::{KillFeed, Line};
use crate::viewport::{Viewport, vector};
use crate::window::Screen;
use crate::{controls, format, hud};

const KEYS: &[(&str, &str)] = &[
    ("Space", "Pause or play"),
    ("← →, drag the bar", "Seek"),
    ("Home, End", "Go to the start or the end"),
    ("Comma, full stop", "Step one tick back or on"),
    ("↑ ↓", "Play faster or slower"),
    ("F, click a snake", "Find a snake to follow"),
    ("L", "Follow the leader"),
    ("D", "Find a death to jump to"),
    ("N, P", "Jump to the next or previous death"),
];

pub struct Viewer {
    playback: Playback,
    playhead: Playhead,
    timeline: Timeline,
    search_list: Option<SearchList>,
    scene: Scene,
    feed: KillFeed,
    arena: ArenaRenderer,
    show_keys: bool,
}

impl Viewer {
    pub fn open(file: &Path) -> anyhow::Result<Self> {
        let playback = Playback::open(file).with_context(|| format!("cannot play {}", file.display()))?;
        Ok(Self {
            playhead: Playhead::new(playback.duration(), playback.rules().tick_rate),
            timeline: Timeline::new(playback.deaths().iter().map(|death| death.time), playback.duration()),
            playback,
            search_list: None,
            scene: Scene::default(),
            feed: KillFeed::default(),
            arena: ArenaRenderer::default(),
            show_keys: false,
        })
    }

    fn deaths_by(&self, time: Duration) -> usize {
        self.playback.deaths().partition_point(|death| death.time <= time)
    }

    fn choose(&mut self, choice: Choice) {
        let snake = match choice {
            Choice::Snake(snake) => snake,
            Choice::Death(index) => {
                let death = &self.playback.deaths()[index];
                self.playhead.jump_to_death(index, death.time);
                death.victim.id
            }
        };
        self.playback.follow(Some(snake));
        self.search_list = None;
    }

    fn find_snake(&self) -> SearchList {
        let entries = self.playback.snakes().into_iter().zip(1..).map(|(snake, rank)| Entry {
            place: format::count(rank),
            choice: Choice::Snake(snake.who.id),
            text: snake.who.name,
            score: snake.score,
        });
        SearchList::new("FOLLOW A SNAKE", entries.collect(), 0)
    }

    fn find_death(&self) -> SearchList {
        let entries = self.playback.deaths().iter().enumerate().map(|(index, death)| Entry {
            place: format::clock(death.time),
            text: format::describe_death(
                &death.victim.name,
                format::cause_phrase(death.cause, &death.cause_text),
                death.killer.as_ref(),
            ),
            score: death.score,
            choice: Choice::Death(index),
        });
        SearchList::new("JUMP TO A DEATH", entries.collect(), self.deaths_by(self.playhead.position))
    }

    fn handle_keys(&mut self, input: &Input) {
        self.playhead.handle_input(input);
        let steps = input.steps(&[KeyCode::P], &[KeyCode::N]);
        if let Some(index) = self.playhead.death_after(steps, self.playback.deaths(), |death| death.time) {
            self.choose(Choice::Death(index));
        }
        for key in &input.presses {
            match key {
                KeyCode::F => self.search_list = Some(self.find_snake()),
                KeyCode::D => self.search_list = Some(self.find_death()),
                KeyCode::L => self.playback.follow(None),
                KeyCode::F1 => self.show_keys = !self.show_keys,
                _ => {}
            }
        }
    }

    /// Brings the scene and the kill feed to the playhead's position.
    fn play(&mut self, input: &Input) -> anyhow::Result<Viewport> {
        let (from, to, watched) = (self.playback.position(), self.playhead.position, self.scene.focus);
        self.playback
            .seek(to)
            .with_context(|| format!("cannot play the recording at {}", format::clock(to)))?;
        self.scene.clone_from(self.playback.scene());
        let viewport = Viewport::new(input.window, self.scene.camera, self.scene.view_size);
        if self.playhead.take_jumped() || to < from {
            (self.feed, self.arena) = Default::default();
            return Ok(viewport);
        }
        for death in &self.playback.deaths()[self.deaths_by(from)..self.deaths_by(to)] {
            let killer = death.killer.as_ref();
            let own = killer.into_iter().chain([&death.victim]).any(|who| Some(who.id) == watched);
            if own || viewport.sees(vector(death.at), 0.0) {
                self.feed.push(Line::new(
                    &death.victim,
                    format::cause_phrase(death.cause, &death.cause_text),
                    killer,
                    own,
                    death.time,
                ));
            }
        }
        Ok(viewport)
    }
}

impl Screen for Viewer {
    fn frame(&mut self, input: &Input, canvas: &mut Canvas) -> anyhow::Result<()> {
        // The recording waits while a list is open, so that the list stays true.
        let searching = self.search_list.is_some();
        let mut choice = self.search_list.as_mut().and_then(|search_list| search_list.handle_input(input));
        let mut click = None;
        if !searching {
            self.playhead.advance(input.elapsed);
            self.handle_keys(input);
            let on_timeline = self.timeline.handle_input(input, canvas, &mut self.playhead);
            click = input.click.filter(|_| !on_timeline);
        }

        let viewport = self.play(input)?;
        let (scene, rules, now) = (&self.scene, self.playback.rules(), self.playhead.position);
        self.arena.draw(canvas, scene, Marks::default(), rules, &viewport, now);
        hud::minimap(canvas, scene, rules, &viewport);
        hud::watching(canvas, &format!("REPLAY  ·  SCORE {}", format::count(scene.score)), scene);
        hud::kill_feed(canvas, &self.feed, now);
        hud::game::draw(canvas, scene);
        let clicked =
            hud::leaderboard(canvas, scene, click).or_else(|| controls::snake_at(scene, &viewport, click?));
        self.timeline.draw(canvas, &self.playhead, self.playback.is_truncated());
        if self.show_keys {
            hud::cards::keys(canvas, KEYS);
        }
        if let Some(search_list) = &self.search_list {
            choice = choice.or(search_list.draw(canvas, input.click));
        }
        choice.or(clicked.map(Choice::Snake)).into_iter().for_each(|choice| self.choose(choice));
        Ok(())
    }

    fn dismiss(&mut self) -> bool {
        self.search_list.take().is_some() || std::mem::take(&mut self.show_keys)
    }

    fn scene(&self) -> &Scene {
        &self.scene
    }
}
