//! Reading the settings again while the room runs. All that can fail or block is done on the caller's thread, and the
//! tick only takes the result.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use krait_proto::token::VerifyingKey;
use serde::Serialize;

use super::ServerError;
#[cfg(feature = "http")]
use crate::http::AdminSecrets;
use crate::room::Room;
use crate::settings::{Settings, SettingsError, text_file};
use crate::telemetry::LogFiles;
#[cfg(feature = "web")]
use crate::web::{Certificates, WebControl};

/// Where a program gets its settings from.
pub trait SettingsSource: Send + 'static {
    /// Gives them as they would be at a start now.
    fn read(&mut self) -> Result<Settings, SettingsError>;

    /// Acts on those that belong to the program, now that they are in force.
    fn apply(&mut self, settings: &Settings);
}

/// The keys of the settings that a reload found to differ.
#[derive(Debug, Serialize)]
pub struct Reloaded {
    changed: Vec<String>,
    needs_restart: Vec<String>,
}

/// What the tick has yet to take. A later one replaces it.
type RoomChange = Option<(Settings, Option<VerifyingKey>)>;

/// A handle on a server, for any thread.
#[derive(Clone)]
pub struct Reloader {
    parts: Arc<Mutex<Parts>>,
    for_room: Arc<Mutex<RoomChange>>,
}

/// All that a reload changes outside the room.
pub(super) struct Parts {
    in_force: Settings,
    pub source: Option<Box<dyn SettingsSource>>,
    pub logs: LogFiles,
    #[cfg(feature = "http")]
    pub admin_secrets: Option<AdminSecrets>,
    #[cfg(feature = "web")]
    pub web: Option<WebControl>,
}

impl Reloader {
    pub(super) fn new(in_force: Settings) -> Self {
        let parts = Parts {
            in_force,
            source: None,
            logs: LogFiles::default(),
            #[cfg(feature = "http")]
            admin_secrets: None,
            #[cfg(feature = "web")]
            web: None,
        };
        Self { parts: Arc::new(Mutex::new(parts)), for_room: Arc::default() }
    }

    pub(super) fn parts(&self) -> MutexGuard<'_, Parts> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reopens the logs, rereads the settings and the files that they name, and logs the outcome. After an error, no
    /// setting has changed.
    pub fn reload(&self) -> Result<Reloaded, ServerError> {
        let parts = &mut *self.parts();
        // First, so that a mistake in the settings cannot leave them writing to files that have been rotated away.
        parts.logs.reopen();
        let outcome = self.change_settings(parts);
        match &outcome {
            Err(error) => tracing::error!("the settings stay as they were: {error}"),
            Ok(Reloaded { changed, needs_restart }) => {
                let changed = if changed.is_empty() { "nothing".into() } else { changed.join(", ") };
                tracing::info!("reloaded the settings, and changed {changed}");
                if !needs_restart.is_empty() {
                    tracing::warn!("these changes need a restart: {}", needs_restart.join(", "));
                }
            }
        }
        outcome
    }

    fn change_settings(&self, parts: &mut Parts) -> Result<Reloaded, ServerError> {
        let wanted =
            parts.source.as_mut().map_or_else(|| Ok(parts.in_force.clone()), |source| source.read())?;
        let live = parts.in_force.with_live_changes(&wanted);
        // They may be right only together with a change that needs a restart.
        live.check()?;
        let token_key = live.token_key.as_deref().map(text_file::parse).transpose()?;
        #[cfg(feature = "http")]
        let secret = live.admin_secret_file.as_deref().map(text_file::parse).transpose()?;
        #[cfg(feature = "web")]
        if let Some(web) = &parts.web {
            web.reconfigure(&live, &Certificates::load(&live)?)?;
        }

        #[cfg(feature = "http")]
        if let Some(secrets) = &parts.admin_secrets {
            secrets.set(secret);
        }
        parts.source.iter_mut().for_each(|source| source.apply(&live));
        *self.for_room.lock().unwrap_or_else(PoisonError::into_inner) = Some((live.clone(), token_key));
        let reloaded =
            Reloaded { changed: parts.in_force.differences(&live), needs_restart: live.differences(&wanted) };
        parts.in_force = live;
        Ok(reloaded)
    }

    /// Call it after each tick.
    pub(super) fn update_room(&self, room: &mut Room) {
        let change = self.for_room.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some((settings, token_key)) = change {
            room.reconfigure(settings);
            room.set_token_key(token_key);
        }
    }
}
