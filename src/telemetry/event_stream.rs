//! Joins, kills, deaths and leaves as JSON Lines, for a backend.
//!
//! Events are numbered as they happen. Any that the queue or the file had no room for become a `gap` line.

use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, SystemTime};

use krait_proto::Role;
use krait_proto::message::bot_name;
use krait_proto::token::BootId;
use serde_json::{Value, json};

use super::BackgroundThread;
use super::log_files::NextFile;
use super::stats_thread::MAX_WAITING_EVENTS;
use crate::room::{Event, Player};

const VERSION: u32 = 1;
/// How soon a gap is marked when no event follows it.
const GAP_DELAY: Duration = Duration::from_millis(500);

pub(super) struct EventStream {
    entries: SyncSender<Entry>,
    next_seq: u64,
    losses: Arc<Losses>,
    _writer: BackgroundThread,
}

struct Entry {
    seq: u64,
    tick: u64,
    time: SystemTime,
    event: Event,
}

#[derive(Default)]
struct Losses {
    count: AtomicU64,
    /// The number after that of the last event lost.
    until_seq: AtomicU64,
}

impl Losses {
    fn add(&self, seq: u64) {
        self.count.fetch_add(1, Ordering::Relaxed);
        self.until_seq.fetch_max(seq + 1, Ordering::Release);
    }
}

impl EventStream {
    pub fn start<W: Write + Send + 'static>(
        out: W,
        next_file: NextFile<W>,
        boot_id: BootId,
        previous_run: Option<BootId>,
    ) -> io::Result<Self> {
        let ((entries, queue), losses) = (sync_channel(MAX_WAITING_EVENTS), Arc::<Losses>::default());
        let writer = EventWriter { next_file, ..EventWriter::new(out, boot_id, losses.clone()) };
        let thread = BackgroundThread::start("event stream", move || writer.write_all(&queue, previous_run))?;
        Ok(Self { entries, next_seq: 0, losses, _writer: thread })
    }

    pub fn push(&mut self, tick: u64, event: Event) {
        if self.entries.try_send(Entry { seq: self.next_seq, tick, time: SystemTime::now(), event }).is_err()
        {
            self.losses.add(self.next_seq);
        }
        self.next_seq += 1;
    }

    pub fn missed(&self) -> u64 {
        self.losses.count.load(Ordering::Relaxed)
    }
}

/// Writes the lines. It goes on after a full disk or a reader that went away, and marks what was lost as a gap.
struct EventWriter<W> {
    out: W,
    next_file: NextFile<W>,
    boot_id: String,
    losses: Arc<Losses>,
    /// Every earlier event has been written, or marked as a gap.
    next_seq: u64,
    /// What the file has not yet taken of a line. It goes before any other, so that no line is torn.
    rest: Vec<u8>,
    failing: bool,
}

impl<W: Write> EventWriter<W> {
    fn new(out: W, boot_id: BootId, losses: Arc<Losses>) -> Self {
        Self {
            out,
            next_file: NextFile::default(),
            boot_id: boot_id.to_string(),
            losses,
            next_seq: 0,
            rest: Vec::new(),
            failing: false,
        }
    }

    fn write_all(mut self, queue: &Receiver<Entry>, previous_run: Option<BootId>) -> io::Result<()> {
        let previous = previous_run.map(|id| id.to_string());
        self.line(
            json!({ "event": "start", "version": VERSION, "previous_boot_id": previous }),
            SystemTime::now(),
        );
        loop {
            // Read first: once the queue then proves empty, nothing before that loss is still to come.
            let lost_until = self.losses.until_seq.load(Ordering::Acquire);
            match queue.recv_timeout(GAP_DELAY) {
                Ok(entry) => self.entry(&entry),
                Err(RecvTimeoutError::Timeout) => _ = self.mark_gap(lost_until),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        if self.mark_gap(self.losses.until_seq.load(Ordering::Acquire)) {
            self.line(json!({ "event": "stop" }), SystemTime::now());
        }
        Ok(())
    }

    fn entry(&mut self, Entry { seq, tick, time, event }: &Entry) {
        let mut line = describe(event);
        (line["seq"], line["tick"]) = (json!(seq), json!(tick));
        if self.mark_gap(*seq) && self.line(line, *time) {
            self.next_seq = seq + 1;
        } else {
            self.losses.add(*seq);
        }
    }

    /// Whether all events before `seq` are now accounted for.
    fn mark_gap(&mut self, seq: u64) -> bool {
        if seq <= self.next_seq {
            return self.flush();
        }
        let gap = json!({ "event": "gap", "seq": self.next_seq, "missed": seq - self.next_seq });
        let marked = self.line(gap, SystemTime::now());
        if marked {
            self.next_seq = seq;
        }
        marked
    }

    /// Whether the line was accepted. What the file does not take of it now is written later.
    fn line(&mut self, mut line: Value, time: SystemTime) -> bool {
        let ready = self.flush();
        if ready {
            let unix_ms = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
            (line["boot_id"], line["unix_ms"]) = (json!(self.boot_id), json!(unix_ms));
            self.rest = format!("{line}\n").into_bytes();
            self.flush();
        }
        ready
    }

    fn flush(&mut self) -> bool {
        while !self.rest.is_empty() {
            let error = match self.out.write(&self.rest) {
                Ok(0) => ErrorKind::WriteZero.into(),
                Ok(taken) => {
                    self.rest.drain(..taken);
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => error,
            };
            if !std::mem::replace(&mut self.failing, true) {
                tracing::warn!("the event stream cannot be written, and will have a gap: {error}");
            }
            return false;
        }
        self.failing = false;
        self.next_file.take().into_iter().for_each(|next| self.out = next);
        true
    }
}

/// An account is text because many readers of JSON round numbers above 2^53.
pub(crate) fn player_json(player: &Player) -> Value {
    let account = player.account.map(|account| account.to_string());
    let role = if player.role == Role::Player { "player" } else { "spectator" };
    json!({ "id": player.id.0, "account": account, "name": player.name.as_str(), "role": role })
}

/// For a death at another snake, whether that is a player's or a bot's.
pub(super) fn killer_name(event: &Event) -> Option<String> {
    match event {
        Event::Died { killer: Some(player), .. } => Some(player.name.to_string()),
        Event::Died { killer_snake: Some(snake), .. } => Some(bot_name(snake.slot).to_string()),
        _ => None,
    }
}

fn describe(event: &Event) -> Value {
    let other = |other: &Option<Arc<Player>>| other.as_deref().map(player_json);
    let (player, mut line) = match event {
        Event::Joined { player } => (player, json!({ "event": "join", "address": player.address })),
        Event::Resumed { player } => (player, json!({ "event": "resume" })),
        Event::Killed { player, victim, score } => {
            (player, json!({ "event": "kill", "victim": other(victim), "score": score }))
        }
        Event::Died { player, killer, cause, score, at: [x, y], .. } => {
            let (killer, killer_name) = (other(killer), killer_name(event));
            (
                player,
                json!({ "event": "death", "killer": killer, "killer_name": killer_name, "cause": cause, "score": score, "x": x, "y": y }),
            )
        }
        Event::Left { player, reason, score } => {
            (player, json!({ "event": "leave", "reason": reason.name(), "score": score }))
        }
        Event::Chat { player, team_only, text } => {
            (player, json!({ "event": "chat", "team_only": team_only, "text": text }))
        }
        Event::Message { .. } => unreachable!("a game's own messages are not passed on"),
    };
    line["player"] = player_json(player);
    line
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;

    use krait_proto::{Cause, PlayerId};

    use super::*;

    fn player(id: u32) -> Arc<Player> {
        let (name, address) = ("\"Viper\"".parse().unwrap(), ([127, 0, 0, 1], 9).into());
        Arc::new(Player { id: PlayerId(id), account: Some(u64::MAX), name, role: Role::Player, address })
    }

    fn kill() -> Event {
        Event::Killed { player: player(1), victim: None, score: 5 }
    }

    /// Takes `room` more bytes.
    struct Disk {
        bytes: Vec<u8>,
        room: usize,
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let taken = bytes.len().min(self.room);
            self.room -= taken;
            self.bytes.extend(&bytes[..taken]);
            if taken == 0 { Err(ErrorKind::StorageFull.into()) } else { Ok(taken) }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    fn parse(lines: impl BufRead) -> impl Iterator<Item = Value> {
        lines.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap())
    }

    #[test]
    fn a_death_names_both_players_and_keeps_every_digit_of_an_account() {
        let death = Event::Died {
            player: player(1),
            killer: Some(player(2)),
            cause: Cause::HeadOn,
            score: 70,
            at: [3, 4],
            killer_snake: Some(Default::default()),
        };
        let who =
            |id| json!({"id": id, "account": "18446744073709551615", "name": "\"Viper\"", "role": "player"});
        assert_eq!(
            describe(&death),
            json!({
                "event": "death", "player": who(1), "killer": who(2), "killer_name": "\"Viper\"", "cause": "head_on",
                "score": 70, "x": 3, "y": 4
            })
        );
    }

    #[test]
    fn a_disk_that_fills_and_empties_leaves_a_marked_gap_and_no_torn_line() {
        let mut writer =
            EventWriter::new(Disk { bytes: Vec::new(), room: 20 }, BootId::generate(), Arc::default());
        for seq in 0..5 {
            if seq == 4 {
                writer.out.room = usize::MAX;
            }
            writer.entry(&Entry { seq, tick: 1, time: SystemTime::now(), event: kill() });
        }
        let lines =
            parse(&writer.out.bytes[..]).map(|line| json!([line["event"], line["seq"], line["missed"]]));
        assert_eq!(lines.collect::<Value>(), json!([["kill", 0, null], ["gap", 1, 3], ["kill", 4, null]]));
    }

    #[test]
    fn a_reader_that_stalls_holds_nothing_up_and_learns_what_it_missed() {
        let (reader, writer) = io::pipe().unwrap();
        let mut stream = EventStream::start(writer, NextFile::default(), BootId::generate(), None).unwrap();
        let event = kill();
        while stream.missed() < 10 {
            stream.push(1, event.clone());
        }
        let (mut seq, mut missed) = (0, 0);
        let mut lines = parse(io::BufReader::new(reader)).skip(1);
        while seq < stream.next_seq {
            let line = lines.next().unwrap();
            assert_eq!(line["seq"], seq);
            missed += line["missed"].as_u64().unwrap_or(0);
            seq += line["missed"].as_u64().unwrap_or(1);
        }
        assert_eq!(missed, 10);
    }
}
