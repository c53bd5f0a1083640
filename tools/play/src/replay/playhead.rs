//! Where in a recording the viewer is, and how fast it plays.

use std::time::Duration;

use macroquad::prelude::KeyCode;

use crate::input::Input;

const SPEEDS: [f64; 8] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
const NORMAL_SPEED: usize = 3;
const SKIP: Duration = Duration::from_secs(5);
/// A stalled window skips no more of the recording than this.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
/// How long before a death a jump to it lands, to show how it came about.
const LEAD_IN: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct Playhead {
    pub position: Duration,
    pub length: Duration,
    pub paused: bool,
    speed: usize,
    tick: Duration,
    /// The death that was jumped to last, until the next seek.
    death: Option<usize>,
    /// Whether the position has jumped since [`Self::take_jumped`].
    jumped: bool,
}

impl Playhead {
    pub fn new(length: Duration, tick_rate: u16) -> Self {
        let tick = Duration::from_secs(1) / tick_rate.into();
        Self {
            position: Duration::ZERO,
            length,
            paused: false,
            speed: NORMAL_SPEED,
            tick,
            death: None,
            jumped: false,
        }
    }

    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
    }

    /// How much has been played, from 0 to 1.
    pub fn share(&self) -> f32 {
        self.position.div_duration_f32(self.length.max(self.tick))
    }

    pub fn advance(&mut self, elapsed: Duration) {
        if !self.paused {
            self.position =
                (self.position + elapsed.min(LONGEST_FRAME).mul_f64(self.speed())).min(self.length);
            self.paused = self.position == self.length;
        }
    }

    pub fn seek(&mut self, position: Duration) {
        (self.position, self.death, self.jumped) = (position.min(self.length), None, true);
    }

    pub fn take_jumped(&mut self) -> bool {
        std::mem::take(&mut self.jumped)
    }

    /// Playing from the end starts again.
    pub fn toggle(&mut self) {
        if self.paused && self.position == self.length {
            self.seek(Duration::ZERO);
        }
        self.paused = !self.paused;
    }

    pub fn handle_input(&mut self, input: &Input) {
        for key in &input.presses {
            match key {
                KeyCode::Space => self.toggle(),
                KeyCode::Left => self.seek(self.position.saturating_sub(SKIP)),
                KeyCode::Right => self.seek(self.position + SKIP),
                KeyCode::Home => self.seek(Duration::ZERO),
                KeyCode::End => self.seek(self.length),
                KeyCode::Up => self.speed = (self.speed + 1).min(SPEEDS.len() - 1),
                KeyCode::Down => self.speed = self.speed.saturating_sub(1),
                KeyCode::Comma => {
                    (self.position, self.paused) = (self.position.saturating_sub(self.tick), true)
                }
                KeyCode::Period => {
                    (self.position, self.paused) = ((self.position + self.tick).min(self.length), true)
                }
                _ => {}
            }
        }
    }

    /// Plays from a little before the death with that index, which happens at `time`.
    pub fn jump_to_death(&mut self, index: usize, time: Duration) {
        self.seek(time.saturating_sub(LEAD_IN));
        (self.death, self.paused) = (Some(index), false);
    }

    /// The index of the death that is `steps` on. Around a death just jumped to it counts from that one, since
    /// the lead-in holds earlier deaths; elsewhere it counts from the position.
    pub fn death_after<T>(&self, steps: i32, deaths: &[T], time: impl Fn(&T) -> Duration) -> Option<usize> {
        let current = self.death.filter(|&index| self.position <= time(&deaths[index]) + LEAD_IN);
        let past = deaths.partition_point(|death| time(death) <= self.position);
        let index = match current {
            Some(index) => index.checked_add_signed(steps as isize),
            None => past.checked_add_signed((steps - i32::from(steps > 0)) as isize),
        };
        index.filter(|&index| steps != 0 && index < deaths.len())
    }
}

#[cfg(test)]
mod tests {
    use KeyCode::{Down, End, Left, Period, Right, Space, Up};

    use super::*;

    const FRAME: Duration = Duration::from_millis(100);

    fn after(presses: &[KeyCode]) -> Playhead {
        let mut playhead = Playhead::new(Duration::from_secs(60), 50);
        playhead.handle_input(&Input { presses: presses.to_vec(), ..Input::default() });
        playhead.advance(FRAME);
        playhead
    }

    #[test]
    fn keys_pause_seek_step_and_change_speed() {
        let ms = |presses: &[KeyCode]| after(presses).position.as_millis();
        assert_eq!([ms(&[]), ms(&[Space]), ms(&[Up, Up]), ms(&[Down])], [100, 0, 400, 50]);
        assert_eq!([ms(&[Right, Right, Left]), ms(&[Left]), ms(&[Period, Period])], [5100, 100, 40]);
        assert_eq!([ms(&[Up; 20]), ms(&[Down; 20])], [1600, 10]);
    }

    #[test]
    fn it_stops_at_the_end_and_plays_again_from_the_start() {
        let mut playhead = after(&[End]);
        assert!(playhead.paused && playhead.share() == 1.0);
        playhead.toggle();
        assert!(!playhead.paused && playhead.position.is_zero());
        assert_eq!(Playhead::new(Duration::ZERO, 60).share(), 0.0);
    }

    #[test]
    fn jumping_visits_every_death_even_those_of_one_tick() {
        let deaths = [1, 20, 20, 21].map(Duration::from_secs);
        let (mut playhead, mut visited) = (after(&[Right]), Vec::new());
        assert_eq!(
            [-2, -1, 0].map(|steps| playhead.death_after(steps, &deaths, |&time| time)),
            [None, Some(0), None]
        );
        while let Some(index) = playhead.death_after(1, &deaths, |&time| time) {
            playhead.jump_to_death(index, deaths[index]);
            visited.push((index, playhead.position.as_secs()));
        }
        assert_eq!(visited, [(1, 17), (2, 17), (3, 18)]);
    }
}
