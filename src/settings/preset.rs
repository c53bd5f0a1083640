//! Sets of defaults.

use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue, Deserializer};
use toml::{Spanned, Table, Value};

use super::Settings;

/// A set of defaults, which a settings file, variables and flags all beat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preset {
    /// A large, sparse world: the settings of the first release.
    #[default]
    Classic,
    /// A small world with much food, long snakes and chat.
    Lively,
}

impl Preset {
    /// Its settings.
    pub fn settings(self) -> Settings {
        self.under("")
    }

    /// Every setting with its value in this preset and an explanation, as a valid file.
    pub fn template(self) -> String {
        let (changes, mut text) = (self.changes().parse::<Table>().expect("it is TOML"), String::new());
        let mut table = Some(&changes);
        for line in Settings::TEMPLATE.lines() {
            if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                table = changes.get(name).and_then(Value::as_table);
            }
            let change = line.split_once(" = ").and_then(|(key, _)| table?.get_key_value(key));
            text += &change.map_or_else(|| format!("{line}\n"), |(key, value)| format!("{key} = {value}\n"));
        }
        text
    }

    /// Its settings where `file` has none. `file` must be a text that reads as [`Settings`].
    pub(super) fn under(self, file: &str) -> Settings {
        let [mut merged, defaults] =
            [file, self.changes()].map(|text| DeTable::parse(text).expect("it is TOML"));
        fill_in(merged.get_mut(), defaults.into_inner());
        let settings = Settings::deserialize(Deserializer::from(merged)).expect("both parts are valid");
        Settings { preset: self, ..settings }
    }

    fn changes(self) -> &'static str {
        match self {
            Self::Classic => "",
            Self::Lively => include_str!("lively.toml"),
        }
    }
}

fn fill_in<'a>(table: &mut DeTable<'a>, defaults: DeTable<'a>) {
    for (key, default) in defaults {
        let span = default.span();
        match (table.get_mut(&key).map(Spanned::get_mut), default.into_inner()) {
            (Some(DeValue::Table(table)), DeValue::Table(defaults)) => fill_in(table, defaults),
            (Some(_), _) => {}
            (None, default) => _ = table.insert(key, Spanned::new(span, default)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preset_prints_a_file_that_reads_as_itself() {
        for preset in [Preset::Classic, Preset::Lively] {
            assert_eq!(toml::from_str::<Settings>(&preset.template()).unwrap(), preset.settings());
            preset.settings().check().unwrap();
        }
        assert_eq!(Preset::Classic.settings(), Settings::default());
    }

    #[test]
    fn a_file_beats_a_preset_key_by_key() {
        let settings = Preset::Lively.under("bots = 3\n[rules]\nboost_cost = 1");
        assert_eq!((settings.bots, settings.rules.boost_cost, settings.rules.max_radius), (3, 1, 55));
    }
}
