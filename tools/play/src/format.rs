//! Deaths, numbers and times as people read them.

use std::time::Duration;

use krait_proto::Cause;
use krait_proto::client::Identity;

/// A player's name is unknown for the round trip that it takes to ask.
pub fn name(who: &Identity) -> &str {
    if who.name.is_empty() { "a snake" } else { &who.name }
}

/// What goes between the victim's name and the killer's, if there is one. `text` is a game's own words.
pub fn cause_phrase(cause: Cause, text: &str) -> &str {
    match cause {
        Cause::Wall => "hit the wall",
        Cause::Body => "ran into",
        Cause::HeadOn => "went head-on into",
        Cause::OwnBody => "got in a knot",
        Cause::Left => "left",
        Cause::Boundary => "hit the boundary",
        _ if text.is_empty() => "died",
        _ => text,
    }
}

/// A death as a sentence about `subject`.
pub fn describe_death(subject: &str, cause_phrase: &str, killer: Option<&Identity>) -> String {
    let killer = killer.map_or("", name);
    format!("{subject} {cause_phrase} {killer}").trim_end().to_owned()
}

/// With commas between the thousands.
pub fn count(number: u32) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// `m:ss`, or `h:mm:ss` from an hour on.
pub fn clock(time: Duration) -> String {
    match (time.as_secs() / 60, time.as_secs() % 60) {
        (minutes @ ..60, seconds) => format!("{minutes}:{seconds:02}"),
        (minutes, seconds) => format!("{}:{:02}:{seconds:02}", minutes / 60, minutes % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_are_grouped() {
        assert_eq!([0, 999, 1005, u32::MAX].map(count), ["0", "999", "1,005", "4,294,967,295"]);
        assert_eq!([5, 3599, 3661].map(Duration::from_secs).map(clock), ["0:05", "59:59", "1:01:01"]);
    }
}
