//! Joining a server, and joining it again for as long as that can help.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use krait_proto::Role;
use krait_proto::client::{Client, DialError, Disconnect, Event, Options, Reason, Status};

/// How long a server may take to answer before the window says that there is none.
const NO_ANSWER_AFTER: Duration = Duration::from_millis(1500);
/// The pause before trying again after a temporary refusal, so that waiting players do not flood the server.
const RETRY_AFTER: Duration = Duration::from_secs(2);

enum State {
    /// Looking up a host name can block for seconds, so it has a thread of its own.
    Opening(Receiver<io::Result<Client>>),
    Open(Client),
    /// Waiting to try again: until that time or, with `None`, until the player asks.
    Waiting(Option<Duration>),
}

/// What the window says while there is no game to show.
#[derive(Debug, PartialEq, Eq)]
pub struct Notice {
    pub title: String,
    pub detail: String,
    /// Whether another attempt comes by itself.
    pub trying: bool,
}

pub struct Connection {
    address: String,
    options: Options,
    state: State,
    /// When the player last had a seat, or asked for one.
    since: Duration,
    /// Why the last attempt ended, unless it simply had no answer.
    failure: Option<String>,
}

impl Connection {
    pub fn new(address: String, options: Options) -> Self {
        let state = State::Waiting(Some(Duration::ZERO));
        Self { address, options, state, since: Duration::ZERO, failure: None }
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// The client, while it has a seat or hopes to get it back.
    pub fn client(&mut self) -> Option<&mut Client> {
        match &mut self.state {
            State::Open(client) if client.rules().is_some() => Some(client),
            _ => None,
        }
    }

    /// A token is good for one join, so only a player without one can come back in another role.
    pub fn can_change_role(&self) -> bool {
        self.options.token.is_none()
    }

    /// Leaves, and joins again at once, in a new role if one is given.
    pub fn rejoin(&mut self, now: Duration, role: Option<Role>) {
        self.options.role = role.unwrap_or(self.options.role);
        (self.state, self.since, self.failure) = (State::Waiting(Some(now)), now, None);
    }

    /// Call it every frame.
    pub fn update(&mut self, now: Duration) -> Vec<Event> {
        let mut events = Vec::new();
        match &mut self.state {
            State::Waiting(Some(until)) if now >= *until => {
                let (address, options) = (self.address.clone(), self.options.clone());
                let (sender, receiver) = mpsc::sync_channel(1);
                thread::spawn(move || _ = sender.send(Client::connect(address, options)));
                self.state = State::Opening(receiver);
            }
            State::Waiting(_) => {}
            State::Opening(receiver) => match receiver.try_recv() {
                Ok(Ok(client)) => self.state = State::Open(client),
                Ok(Err(error)) => self.fail(Some(error.to_string()), Some(now + RETRY_AFTER)),
                Err(_) => {}
            },
            State::Open(client) => {
                client.update();
                events.extend(std::iter::from_fn(|| client.next_event()));
                if client.status() == Status::Joined {
                    (self.since, self.failure) = (now, None);
                }
                if let Some(why) = client.reconnect_reason().filter(|_| events.contains(&Event::Reconnecting))
                {
                    eprintln!("dialling {} again: {why}", self.address);
                }
                if let Some(Event::Disconnected(why)) = events.last() {
                    self.close(now, why);
                }
            }
        }
        events
    }

    fn close(&mut self, now: Duration, why: &Disconnect) {
        match why {
            Disconnect::Dial(DialError::NoAnswer) => self.fail(None, Some(now)),
            _ => self.fail(Some(why.to_string()), is_worth_retrying(why).then_some(now + RETRY_AFTER)),
        }
    }

    fn fail(&mut self, failure: Option<String>, retry_at: Option<Duration>) {
        if let Some(why) = failure.as_ref().filter(|_| failure != self.failure) {
            eprintln!("not connected to {}: {why}", self.address);
        }
        (self.state, self.failure) = (State::Waiting(retry_at), failure);
    }

    /// `None` while all is well.
    pub fn notice(&self, now: Duration) -> Option<Notice> {
        let address = &self.address;
        let (title, detail) = match (&self.state, &self.failure) {
            (State::Open(client), _) if client.status() == Status::Joined => return None,
            (State::Open(client), _) if client.status() == Status::Reconnecting => {
                match client.reconnect_reason() {
                    Some(Reason::Restarting) => {
                        ("The server is restarting".into(), "Hold on: your snake is kept".into())
                    }
                    _ => ("Connection lost".into(), format!("Asking {address} for your seat back")),
                }
            }
            (_, Some(why)) => (format!("Not connected to {address}"), sentence(why)),
            _ if now < self.since + NO_ANSWER_AFTER => (format!("Joining {address}"), String::new()),
            _ => (
                format!("No server answers at {address}"),
                "Start one with “krait serve”, or check the address and that UDP can reach it".into(),
            ),
        };
        Some(Notice { title, detail, trying: !matches!(self.state, State::Waiting(None)) })
    }
}

/// Whether the same request may succeed later, and the server would not mind being asked again.
fn is_worth_retrying(why: &Disconnect) -> bool {
    use Reason::{Busy, Draining, Full, Shutdown, TimedOut, TooManyFromAddress, TooSlow};
    match why {
        Disconnect::Dial(DialError::NoAnswer | DialError::Unfinished) => true,
        Disconnect::Dial(DialError::Refused(reason)) | Disconnect::Ended(reason) => {
            matches!(reason, Shutdown | TimedOut | TooSlow | Full | Busy | Draining | TooManyFromAddress)
        }
        _ => false,
    }
}

fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use krait_proto::client::Phrase;

    use super::*;

    const NOW: Duration = Duration::from_secs(10);

    fn after(why: Disconnect) -> Connection {
        let mut connection = Connection::new("127.0.0.1:7777".into(), Options::default());
        connection.close(NOW, &why);
        connection
    }

    #[test]
    fn silence_is_reported_and_dialled_again_at_once() {
        let connection = after(DialError::NoAnswer.into());
        assert_eq!(connection.notice(NOW).unwrap().title, "No server answers at 127.0.0.1:7777");
        assert!(matches!(connection.state, State::Waiting(Some(NOW))));
    }

    #[test]
    fn a_full_room_is_tried_again_after_a_pause() {
        let connection = after(Disconnect::Ended(Reason::Full));
        assert_eq!(connection.notice(NOW).unwrap().detail, "The room is full");
        assert!(matches!(connection.state, State::Waiting(Some(at)) if at == NOW + RETRY_AFTER));
    }

    #[test]
    fn an_operators_words_are_shown() {
        let notice =
            after(Disconnect::Ended(Reason::BannedFor(Phrase::new("no teaming")))).notice(NOW).unwrap();
        assert_eq!((notice.detail.as_str(), notice.trying), ("Banned from this server: no teaming", false));
    }

    #[test]
    fn an_unwelcome_player_comes_back_only_by_choice() {
        for reason in [Reason::Kicked, Reason::Banned, Reason::Replaced, Reason::TokenExpired, Reason::Idle] {
            let mut connection = after(Disconnect::Ended(reason));
            assert!(!connection.notice(NOW).unwrap().trying, "{reason}");
            connection.rejoin(NOW, None);
            assert_eq!(connection.notice(NOW).unwrap().title, "Joining 127.0.0.1:7777");
        }
    }
}
