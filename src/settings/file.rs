//! Settings as a TOML file, and errors that point into it.

use std::path::{Path, PathBuf};

use krait_proto::RuleError;
use toml::de::DeTable;

use super::{Preset, Settings};
use crate::settings::text_file;

/// Why settings were refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// A file could not be read, or does not hold what it should.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, with the line where there is one.
        problem: String,
    },
    /// A value that the room cannot run with.
    #[error("`{key}` {problem}")]
    Impossible {
        /// The setting, after its table if it has one: `rules.speed`.
        key: String,
        /// What is wrong with its value.
        problem: String,
    },
}

impl SettingsError {
    pub(super) fn impossible(table: Option<&str>, RuleError { key, problem, .. }: RuleError) -> Self {
        // Rules in any table may find the world too small for them.
        let key = table.filter(|_| key != "world").map_or(key.to_owned(), |table| format!("{table}.{key}"));
        Self::Impossible { key, problem }
    }

    pub(crate) fn in_file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}

/// A settings file that has been read.
#[derive(Debug)]
pub struct SettingsFile {
    path: PathBuf,
    text: String,
    settings: Settings,
}

impl SettingsFile {
    /// Reads a file, refusing unknown keys and wrong types.
    pub fn read(path: &Path) -> Result<Self, SettingsError> {
        Self::parse(path, text_file::read(path).map_err(|error| SettingsError::in_file(path, error))?)
    }

    fn parse(path: &Path, text: String) -> Result<Self, SettingsError> {
        match toml::from_str(&text) {
            Ok(settings @ Settings { preset, .. }) => {
                Ok(Self { path: path.to_owned(), text, settings }.over(preset))
            }
            Err(error) => {
                let start = error.span().map_or(0, |span| span.start);
                let line = line_at(&text, start);
                let quote: String =
                    text.lines().nth(line - 1).unwrap_or("").trim().chars().take(80).collect();
                let quote = quote.replace(char::is_control, " ");
                let problem = error.message().replace(char::is_control, " ");
                Err(SettingsError::in_file(path, format!("line {line} (`{quote}`): {problem}")))
            }
        }
    }

    /// Takes what the file leaves out from `preset`, and not from the one that it names.
    pub fn over(self, preset: Preset) -> Self {
        Self { settings: preset.under(&self.text), ..self }
    }

    /// What the file says, not yet checked.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// Checks `settings`, which started as this file's. A refused value that came from here gets its line.
    pub fn check(&self, settings: &Settings) -> Result<(), SettingsError> {
        settings.check().map_err(|error| match &error {
            SettingsError::Impossible { key, .. }
                if value_of(key, settings) == value_of(key, &self.settings) =>
            {
                match self.line_of(key) {
                    Some(line) => SettingsError::in_file(&self.path, format!("line {line}: {error}")),
                    None => error,
                }
            }
            _ => error,
        })
    }

    fn line_of(&self, key: &str) -> Option<usize> {
        let root = DeTable::parse(&self.text).ok()?.into_inner();
        let value = match key.split_once('.') {
            Some((table, key)) => root.get(table)?.get_ref().get(key)?,
            None => root.get(key)?,
        };
        Some(line_at(&self.text, value.span().start))
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

fn value_of(key: &str, settings: &Settings) -> Option<serde_json::Value> {
    serde_json::to_value(settings).ok()?.pointer(&format!("/{}", key.replace('.', "/"))).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str, change: impl Fn(&mut Settings)) -> Result<Settings, String> {
        let file = SettingsFile::parse(Path::new("room.toml"), text.to_owned())
            .map_err(|error| error.to_string())?;
        let mut settings = file.settings();
        change(&mut settings);
        file.check(&settings).map(|()| settings).map_err(|error| error.to_string())
    }

    #[test]
    fn the_template_has_every_setting_at_its_default() {
        assert_eq!(load(Settings::TEMPLATE, |_| {}), Ok(Settings::default()));
        let all = serde_json::to_value(Settings::default()).unwrap();
        let mut tables = vec![("", &all)];
        while let Some((table, keys)) = tables.pop() {
            let section = Settings::TEMPLATE.split("\n[").find(|section| section.starts_with(table)).unwrap();
            for (key, value) in keys.as_object().unwrap() {
                let line = if value.is_null() { format!("\n# {key} = ") } else { format!("\n{key} = ") };
                match value.is_object() {
                    true => tables.push((key, value)),
                    false => assert!(section.contains(&line), "{key} is not in [{table}]"),
                }
            }
        }
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let text = format!("\u{feff}\r\n\r\n{}", Settings::TEMPLATE.replace('\n', "\r\n"));
        assert_eq!(load(&text, |_| {}), Ok(Settings::default()));
    }

    #[test]
    fn a_mistake_is_refused_with_its_key_and_line() {
        for (text, expected) in [
            ("bots = 5\n\nbotz = 1\n", "room.toml: line 3 (`botz = 1`): unknown field `botz`"),
            ("\nbots = \"many\"\n", "room.toml: line 2 (`bots = \"many\"`): invalid type"),
            ("[rules]\nspeed = 180\nboost_speed = 2000\n", "room.toml: line 3: `rules.boost_speed` is 2000"),
            ("world = 1000\nbots = 1\n[arena]\nspawn_score = 3800", "room.toml: line 1: `world` is 1000"),
        ] {
            let error = load(text, |_| {}).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn a_flag_replaces_a_bad_value_and_is_not_blamed_on_the_file() {
        assert!(load("world = 5\n", |settings| settings.world = 9000).is_ok());
        assert!(
            load("world = 9000\n", |settings| settings.world = 5).unwrap_err().starts_with("`world` is 5")
        );
    }
}
