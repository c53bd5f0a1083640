//! Settings from anywhere in their legal range. The range is found by asking `Settings::check`, so a new setting or a
//! wider limit is covered with no change here.

use krait_proto::SteeringMode;
use krait_proto::random::Random;
use krait_server::{Mode, Settings, SettingsError};
use serde_json::{Value, json};

use crate::common::room_of;

/// Those without a default value, each with a legal one.
const OPTIONAL: [(&str, u32); 1] = [("/arena/food", 100)];

/// Gives settings that pass their check. `most_work` bounds the pellets and segments that a second of play looks at.
pub fn random_settings(random: &mut Random, most_work: u64) -> Settings {
    let mut start = room_of(random.below(12), 3000 + random.below(3000));
    start.steering = if random.chance(0.3) { SteeringMode::Pivot } else { SteeringMode::Free };
    start.mode = [Mode::Free, Mode::Free, Mode::Teams, Mode::Royale][random.below(4) as usize];
    (start.chat, start.game.friendly_collisions) = (random.chance(0.5), random.chance(0.5));
    let mut values = serde_json::to_value(start).unwrap();
    for (key, value) in OPTIONAL.into_iter().filter(|_| random.chance(0.5)) {
        *values.pointer_mut(key).unwrap() = value.into();
    }

    // One setting's range depends on others', so they change in a random order, and some more than once.
    let keys = numbers("", &values);
    for _ in 0..[4, 20, 60, 150][random.below(4) as usize] {
        let pace = ["/rules/tick_rate", "/rules/ticks_per_snapshot", "/network/timeout_ms"];
        let key = match random.chance(0.06) {
            true => pace[random.below(3) as usize],
            false => &keys[random.below(keys.len() as u32) as usize],
        };
        let now = values.pointer(key).unwrap().as_f64().unwrap();
        let wanted = match random.below(3) {
            0 => 0.0,
            1 => u32::MAX.into(),
            _ => (now + 1.0) * 2f64.powf(f64::from(random.between(-500, 500)) / 100.0),
        };
        move_towards(&mut values, key, wanted, most_work);
    }
    serde_json::from_value(values).unwrap()
}

/// The JSON pointer of each number.
fn numbers(path: &str, values: &Value) -> Vec<String> {
    match values {
        Value::Object(table) => {
            table.iter().flat_map(|(key, value)| numbers(&format!("{path}/{key}"), value)).collect()
        }
        Value::Number(_) => vec![path.to_owned()],
        _ => Vec::new(),
    }
}

/// Sets a number to `wanted`, or else to the last legal value on the way there.
fn move_towards(values: &mut Value, key: &str, wanted: f64, most_work: u64) {
    let number = values.pointer(key).unwrap();
    // Fractions move in thousandths.
    let (unit, is_fraction) = if number.is_f64() { (1000.0, true) } else { (1.0, false) };
    let (mut legal, mut illegal) = ((number.as_f64().unwrap() * unit).round() as u64, (wanted * unit) as u64);
    let mut try_value = |value: u64| {
        *values.pointer_mut(key).unwrap() =
            if is_fraction { json!(value as f64 / unit) } else { json!(value) };
        is_accepted(values, most_work)
    };
    if try_value(illegal) {
        return;
    }
    while legal.abs_diff(illegal) > 1 {
        // By ratio while the two are far apart, which takes fewer tries.
        let middle = if illegal > 4 * legal + 4 {
            ((legal + 1) as f64 * illegal as f64).sqrt() as u64
        } else {
            legal.midpoint(illegal)
        };
        *(if try_value(middle) { &mut legal } else { &mut illegal }) = middle;
    }
    assert!(try_value(legal));
}

/// Every refusal must name a setting.
fn is_accepted(values: &Value, most_work: u64) -> bool {
    let Ok(settings) = serde::Deserialize::deserialize(values) else { return false };
    match Settings::check(&settings) {
        Ok(()) => work(&settings) <= most_work,
        Err(SettingsError::Impossible { key, problem }) => {
            assert!(values.pointer(&format!("/{}", key.replace('.', "/"))).is_some(), "`{key}` {problem}");
            false
        }
        Err(error) => panic!("no setting is named: {error}"),
    }
}

/// The harness copies the whole world in every tick. The grids and the slots cost time at the start.
fn work(Settings { world, bots, hunters, max_players, rules, arena, game, .. }: &Settings) -> u64 {
    let area = u64::from(*world).pow(2);
    let pellets = arena.food.map_or(area / u64::from(arena.area_per_pellet), u64::from);
    let segments = u64::from(bots + hunters + 2) * u64::from(rules.segments(arena.spawn_score) + 20);
    let per_tick =
        pellets + segments + 1000 * u64::from(*hunters) + u64::from(max_players + game.max_bots) / 50;
    per_tick * u64::from(rules.tick_rate) + area / 20_000
}
