//! Timed rounds between balanced teams. The team whose living snakes have the most points at the end wins.

use std::collections::HashMap;
use std::time::Duration;

use krait_server::GameSettings;
use krait_server::game::{Arena, Cause, CommandError, Game, GameEvent, Owner, Spawn, Team};
use serde::{Deserialize, Serialize};

/// Adding up the scores looks at every snake, and clients get them only once a second.
const TICKS_PER_COUNT: u64 = 30;

pub struct Teams {
    round_time: Duration,
    pause_time: Duration,
    round: u32,
    is_over: bool,
    members: HashMap<Owner, Team>,
    /// Each team's players and bots. They are balanced apart, so that no team gets all the people.
    sizes: Vec<[u32; 2]>,
}

/// What it keeps over a restart.
#[derive(Serialize, Deserialize)]
struct Saved {
    round: u32,
    is_over: bool,
    teams: usize,
    members: Vec<(Owner, Team)>,
}

/// Which of a team's two sizes someone counts toward.
fn column(owner: Owner) -> usize {
    usize::from(matches!(owner, Owner::Bot(_)))
}

impl Teams {
    pub fn new(settings: &GameSettings) -> Self {
        Self {
            round_time: Duration::from_secs(settings.round_seconds.into()),
            pause_time: Duration::from_secs(settings.pause_seconds.into()),
            round: 0,
            is_over: false,
            members: HashMap::new(),
            sizes: vec![[0; 2]; settings.teams.into()],
        }
    }

    /// The smallest team. Someone keeps their own while it is among the smallest without them.
    fn deal(&mut self, owner: Owner) -> Team {
        let own = self.leave(owner);
        let teams = (0..self.sizes.len() as u8).map(Team);
        let key = |team: &Team| (self.sizes[usize::from(team.0)][column(owner)], Some(*team) != own);
        let team = teams.min_by_key(key).expect("there are teams");
        self.enter(owner, team);
        team
    }

    fn enter(&mut self, owner: Owner, team: Team) {
        self.sizes[usize::from(team.0)][column(owner)] += 1;
        self.members.insert(owner, team);
    }

    fn leave(&mut self, owner: Owner) -> Option<Team> {
        let team = self.members.remove(&owner)?;
        self.sizes[usize::from(team.0)][column(owner)] -= 1;
        Some(team)
    }

    fn scores(&self, arena: &Arena) -> Vec<u32> {
        let mut scores = vec![0u32; self.sizes.len()];
        for snake in arena.snakes() {
            if let Some(score) = snake.team().and_then(|team| scores.get_mut(usize::from(team.0))) {
                *score = score.saturating_add(snake.score());
            }
        }
        scores
    }

    fn start_round(&mut self, arena: &mut Arena) -> Result<(), CommandError> {
        (self.round, self.is_over) = (self.round.saturating_add(1), false);
        arena.reset();
        arena.set_phase(&format!("Round {}", self.round))?;
        arena.set_banner("")?;
        arena.set_team_scores(&self.scores(arena))?;
        arena.set_timer(Some(self.round_time))
    }

    fn end_round(&mut self, arena: &mut Arena) -> Result<(), CommandError> {
        let scores = self.scores(arena);
        let best: Vec<Team> = (0..)
            .zip(&scores)
            .filter(|(_, score)| Some(*score) == scores.iter().max())
            .map(|(team, _)| Team(team))
            .collect();
        self.is_over = true;
        arena.set_team_scores(&scores)?;
        arena.set_phase("Next round")?;
        arena.set_banner(&if let [winner] = best[..] {
            format!("{} wins", winner.name())
        } else {
            "A draw".into()
        })?;
        arena.set_timer(Some(self.pause_time))
    }
}

impl Game for Teams {
    fn start(&mut self, arena: &mut Arena) {
        self.start_round(arena).expect("the settings have been checked");
    }

    fn hear(&mut self, _: &mut Arena, event: GameEvent) {
        match event {
            GameEvent::Left { player, .. } => _ = self.leave(Owner::Player(player.id)),
            // A bot that a change of the settings has taken away.
            GameEvent::Died { snake, cause: Cause::Left, .. } => _ = self.leave(snake.owner),
            _ => {}
        }
    }

    fn tick(&mut self, arena: &mut Arena) {
        let outcome = match (arena.time_is_up(), self.is_over) {
            (true, true) => self.start_round(arena),
            (true, false) => self.end_round(arena),
            (false, false) if arena.tick().is_multiple_of(TICKS_PER_COUNT) => {
                arena.set_team_scores(&self.scores(arena))
            }
            (false, _) => Ok(()),
        };
        outcome.expect("the settings have been checked");
    }

    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        arena.spawn(owner, Spawn::new().team(self.deal(owner))).expect("they are waiting for a snake");
    }

    fn save(&self, _: &Arena) -> Result<Vec<u8>, String> {
        let members = self.members.iter().map(|(&owner, &team)| (owner, team)).collect();
        let saved = Saved { round: self.round, is_over: self.is_over, teams: self.sizes.len(), members };
        serde_json::to_vec(&saved).map_err(|error| error.to_string())
    }

    fn restore(&mut self, _: &mut Arena, saved: &[u8]) -> Result<(), String> {
        let saved: Saved =
            serde_json::from_slice(saved).map_err(|error| format!("it is no game of teams: {error}"))?;
        if saved.teams != self.sizes.len()
            || saved.members.iter().any(|(_, team)| usize::from(team.0) >= saved.teams)
        {
            return Err(format!(
                "it was saved with `game.teams` = {}, and that is now {}",
                saved.teams,
                self.sizes.len()
            ));
        }
        (self.round, self.is_over) = (saved.round, saved.is_over);
        saved.members.into_iter().for_each(|(owner, team)| self.enter(owner, team));
        Ok(())
    }
}
