//! A room as it is kept over a restart. These types are part of the state file: see `docs/restarts.md`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use krait_proto::game::{SKINS, Who};
use krait_proto::message::{ResumeKey, SeatState};
use krait_proto::snapshot::Version;
use krait_proto::text::{MAX_BANNER_CHARS, make_plain};
use krait_proto::{Cause, PlayerId, Role, SnakeId, Team};
use serde::{Deserialize, Serialize};

use super::bans::{MAX_BANS, Subject};
use super::directory::Identity;
use super::game::{Game, Host, SavedGame};
use super::lives::Life;
use super::seats::{Presence, Seat};
use super::{Credentials, Player, Room};
use crate::replication::Camera;
use crate::settings::{MAX_PLAYERS, Settings};
use crate::sim::roster::{Roster, SlotUse};
use crate::sim::simulation::Simulation;
use crate::sim::world::{Death, SavedWorld};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SavedRoom {
    /// What [`fixed_settings`] gave, and any limit on seats that was below those in use.
    fixed_settings: Vec<(String, String)>,
    roster: Roster,
    world: SavedWorld,
    /// In rising order.
    seats: Vec<SavedSeat>,
    next_player: u32,
    muted: Vec<Subject>,
    refuses_version_1: bool,
    game: Option<SavedGame>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedSeat {
    number: u32,
    id: PlayerId,
    account: Option<u64>,
    name: String,
    is_spectator: bool,
    address: SocketAddr,
    resume_key: ResumeKey,
    /// Unless it had lost its connection before the restart.
    was_connected: bool,
    skin: u8,
    kills: u32,
    idle_ticks: u64,
    wants_respawn: bool,
    respawn_tick: u64,
    /// One that the client may not have heard of.
    death: Option<SavedDeath>,
    watching: Option<SnakeId>,
    team: Option<Team>,
    held: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedDeath {
    tick: u64,
    snake: SnakeId,
    killer: Option<(SnakeId, Option<PlayerId>)>,
    cause: Cause,
    cause_text: String,
    score: u32,
    at: [i32; 2],
    contact: [i32; 2],
}

/// The settings that give a saved room's numbers their meaning, each with its value.
fn fixed_settings(settings: &Settings) -> Vec<(String, String)> {
    let values = serde_json::json!({
        "mode": settings.mode,
        "rules.segment_spacing": settings.rules.segment_spacing,
        "rules.tick_rate": settings.rules.tick_rate,
        "steering": settings.steering,
        "world": settings.world,
    });
    values.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.to_string())).collect()
}

/// Each limit on seats that is below those in use, as its key, its value and their count.
fn exceeded_limits(
    settings: &Settings,
    seats: &[SavedSeat],
) -> impl Iterator<Item = (&'static str, u32, usize)> {
    [("max_players", settings.max_players, false), ("max_spectators", settings.max_spectators, true)]
        .into_iter()
        .map(|(key, most, is_spectator)| {
            (key, most, seats.iter().filter(|seat| seat.is_spectator == is_spectator).count())
        })
        .filter(|&(_, most, seated)| seated > most as usize)
}

impl SavedRoom {
    fn check_fit(&self, settings: &Settings, has_game: bool) -> Result<(), String> {
        for (key, now) in fixed_settings(settings) {
            let (_, then) =
                self.fixed_settings.iter().find(|(saved, _)| *saved == key).ok_or("it lacks a setting")?;
            if *then != now {
                return Err(format!(
                    "it was saved with `{key}` = {}, and that is now {now}",
                    make_plain(then, 40)
                ));
            }
        }
        for (key, most, seated) in exceeded_limits(settings, &self.seats) {
            // A limit that was lowered while the room ran removed nobody, and must not stop the next start.
            let then = self.fixed_settings.iter().find(|(saved, _)| saved == key);
            if then.and_then(|(_, then)| then.parse::<u32>().ok()).is_none_or(|then| most < then) {
                return Err(format!("it has {seated} in their seats, and `{key}` is now {most}"));
            }
        }
        if self.game.is_some() != has_game {
            return Err(format!("it was saved {} a game", if has_game { "without" } else { "with" }));
        }
        let has_seats = self.roster.seat_slots().is_some_and(|slots| slots.len() <= MAX_PLAYERS as usize);
        let has_stray_bots =
            !has_game && self.roster.slots_for(|used| used == SlotUse::GameBot).next().is_some();
        if !has_seats || has_stray_bots || self.muted.len() > MAX_BANS {
            return Err("its slots or its mutes are impossible".into());
        }
        Ok(())
    }
}

impl Room {
    /// An error is the game's. The room is not meant to play on afterwards.
    pub(crate) fn save(&mut self) -> Result<SavedRoom, String> {
        let mut host = self.host.take();
        let game = host.as_mut().map(|host| host.save(self.parts())).transpose();
        self.host = host;
        let (seats, gate) = (&self.players.seats, &self.players.gate);
        let seats = Vec::from_iter(
            seats.iter().map(|(number, seat)| SavedSeat::of(number, seat, seats.idle.idle_ticks(number))),
        );
        let mut fixed_settings = fixed_settings(&self.settings);
        fixed_settings.extend(
            exceeded_limits(&self.settings, &seats).map(|(key, most, _)| (key.into(), most.to_string())),
        );
        Ok(SavedRoom {
            fixed_settings,
            roster: self.simulation.roster().clone(),
            world: self.simulation.world.save(),
            seats,
            next_player: gate.next_player,
            muted: gate.muted.iter().copied().collect(),
            refuses_version_1: gate.oldest_version > Version::One,
            game: game?,
        })
    }

    /// `settings` must have passed their check. An error says why `saved` is not a room, or not one for them.
    pub(crate) fn restore(
        saved: SavedRoom,
        settings: &Settings,
        credentials: Credentials,
        game: Option<Box<dyn Game>>,
    ) -> Result<Self, String> {
        saved.check_fit(settings, game.is_some())?;
        let simulation = Simulation::restore(settings, saved.roster, saved.world, game.is_some())?;
        let mut room = Self::around(simulation, settings, credentials);
        let gate = &mut room.players.gate;
        (gate.next_player, gate.muted) = (saved.next_player, saved.muted.into_iter().collect());
        gate.oldest_version = if saved.refuses_version_1 { Version::Two } else { Version::One };
        for seat in saved.seats {
            let number = seat.number;
            room.restore_seat(seat).ok_or_else(|| format!("its seat {number} is impossible"))?;
        }
        if let Some(slot) = room.frame().living().find(|&slot| !room.has_its_owner(slot)) {
            return Err(format!("its snake in slot {slot} has no owner"));
        }
        let host =
            game.zip(saved.game).map(|(game, saved)| Host::restore(game, saved, settings, room.parts()));
        room.host = host.transpose()?;
        room.reconfigure(settings.clone());
        Ok(room)
    }

    fn restore_seat(&mut self, saved: SavedSeat) -> Option<()> {
        let Self { players, simulation, settings, .. } = self;
        let SavedSeat { was_connected: awaited, idle_ticks, wants_respawn, held, .. } = saved;
        let number = saved.number as usize;
        players.seats.restore(number, saved.into_seat()?).then_some(())?;
        // As long as if its connection had fallen silent just now.
        let kept_ms = settings.network.resume_ms + if awaited { settings.network.timeout_ms } else { 0 };
        players.keep_seat(number, Duration::from_millis(kept_ms.into()), Camera::default(), awaited);
        let Some(slot) = players.seats.slot_of(number) else { return Some(()) };
        players.seats.idle.start(number, idle_ticks);
        players.seats.idle.set_running(number, !held);
        if wants_respawn {
            players.respawns.enter(number, &mut players.seats, simulation.world.frame());
        }
        if awaited {
            simulation.set_autopilot(slot, true);
            simulation.world.modifiers_mut().set_grace(slot, u64::MAX);
        }
        Some(())
    }

    fn has_its_owner(&self, slot: u32) -> bool {
        let seated = self.players.seats.seat_of(slot).and_then(|number| self.players.seats.get(number));
        match self.frame().owner(slot).player {
            Some(player) => seated.is_some_and(|seat| seat.player.id == player),
            None => self.simulation.roster().use_of(slot).is_bot(),
        }
    }
}

impl SavedSeat {
    fn of(number: usize, seat: &Seat, idle_ticks: u64) -> Self {
        let Player { id, account, ref name, role, address } = *seat.player;
        let death = seat.life.death.map(|(death, tick)| SavedDeath {
            tick,
            snake: death.victim.snake,
            killer: death.killer.map(|killer| (killer.snake, killer.player)),
            cause: death.cause,
            cause_text: death.cause_text.into(),
            score: death.score,
            at: death.at.into(),
            contact: death.contact.into(),
        });
        Self {
            number: number as u32,
            id,
            account,
            name: name.to_string(),
            is_spectator: role != Role::Player,
            address,
            resume_key: seat.resume_key,
            was_connected: !matches!(seat.presence, Presence::Away { awaited: false, .. }),
            skin: seat.skin,
            kills: seat.life.kills,
            idle_ticks,
            wants_respawn: seat.life.wants_respawn,
            respawn_tick: seat.life.respawn_tick,
            death,
            watching: seat.watching,
            team: seat.state.team,
            held: seat.state.held,
        }
    }

    fn into_seat(self) -> Option<Seat> {
        let Self {
            id, account, address, resume_key, skin, kills, respawn_tick, watching, team, held, ..
        } = self;
        (skin < SKINS && team.is_none_or(|team| team.0 < Team::COUNT)).then_some(())?;
        let death =
            self.death.map(|SavedDeath { tick, snake, killer, cause, cause_text, score, at, contact }| {
                let (victim, killer) =
                    (Who { snake, player: Some(id) }, killer.map(|(snake, player)| Who { snake, player }));
                // A game's words are static. These few bytes, once for a seat in a run, are never freed.
                let cause_text = make_plain(&cause_text, MAX_BANNER_CHARS).leak();
                (
                    Death {
                        victim,
                        killer,
                        cause,
                        score,
                        at: at.into(),
                        contact: contact.into(),
                        cause_text,
                    },
                    tick,
                )
            });
        let role = if self.is_spectator { Role::Spectator } else { Role::Player };
        let player = Arc::new(Player { id, account, name: self.name.parse().ok()?, role, address });
        Some(Seat {
            identity: Identity::of(&player),
            player,
            presence: Presence::Away { until: Duration::ZERO, camera: Camera::default(), awaited: false },
            resume_key,
            skin,
            life: Life { kills, death, wants_respawn: false, respawn_tick },
            watching,
            state: SeatState { team, held, may_chat: false },
            chat_allowance: Default::default(),
        })
    }
}
