//! The log on standard error.

use krait_server::{LogFormat, LogLevel, Settings};
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, reload};

/// Lines that wait for a slow reader of the log. Later ones are dropped, so that nothing waits for it.
const MAX_WAITING_LINES: usize = 1 << 16;

/// Changes how much is logged.
pub struct LogControl(reload::Handle<Targets, Registry>);

impl LogControl {
    pub fn set_level(&self, level: LogLevel) {
        self.0.reload(filter(level)).expect("the log lasts as long as the program");
    }
}

/// Dropping the guard writes the last lines.
pub fn start(settings: &Settings) -> (WorkerGuard, LogControl) {
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(MAX_WAITING_LINES).finish(std::io::stderr());
    let (filter, handle) = reload::Layer::new(filter(settings.log_level));
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    let lines = if settings.log_format == LogFormat::Json {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.boxed()
    };
    Registry::default().with(filter).with(lines).init();
    (guard, LogControl(handle))
}

fn filter(level: LogLevel) -> Targets {
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Debug => Level::DEBUG,
        _ => Level::INFO,
    };
    // The libraries behind `web` warn of what peers send, so anyone could fill the log through them.
    Targets::new().with_target("krait", level)
}
