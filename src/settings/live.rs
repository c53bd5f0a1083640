//! Which settings a running room can change.

use serde_json::Value;

use super::Settings;

impl Settings {
    /// These, with all from `wanted` that needs no restart.
    pub(crate) fn with_live_changes(&self, wanted: &Self) -> Self {
        let mut live = self.clone();
        macro_rules! take {
            ($($name:ident),*) => {{ $(live.$name.clone_from(&wanted.$name);)* }};
        }
        take!(bots, hunters, max_players, max_spectators, chat, network, trusted_addresses);
        take!(hunter_levels, log_level, drain_seconds, token_key, admin_secret_file);
        // A port cannot change between HTTP and HTTPS.
        if self.web_certificate.is_some() && wanted.web_certificate.is_some() {
            take!(web_certificate, web_key);
        }
        live
    }

    /// The keys whose values differ in `other`, each after its table if it has one.
    pub(crate) fn differences(&self, other: &Self) -> Vec<String> {
        let [own, other] = [self, other].map(|settings| serde_json::to_value(settings).unwrap_or_default());
        differences("", &own, &other)
    }
}

fn differences(table: &str, own: &Value, other: &Value) -> Vec<String> {
    let changed = own.as_object().into_iter().flatten().filter(|&(key, value)| *value != other[key]);
    changed
        .flat_map(|(key, value)| match value {
            Value::Object(_) => differences(&format!("{key}."), value, &other[key]),
            _ => vec![format!("{table}{key}")],
        })
        .collect()
}
