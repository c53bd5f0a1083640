//! SIGHUP, which asks a running room to reload. Only Unix has it.

use std::io;

use krait_server::internals::Reloader;

pub struct Hangups(#[cfg(unix)] signal_hook::iterator::Signals);

impl Hangups {
    /// From now on it does not end the process. One that comes during the start is answered after it.
    pub fn catch() -> io::Result<Self> {
        Ok(Self(
            #[cfg(unix)]
            signal_hook::iterator::Signals::new([signal_hook::consts::SIGHUP])?,
        ))
    }

    #[cfg(unix)]
    pub fn answer_with(mut self, reloader: Reloader) -> io::Result<()> {
        // A reload logs its own outcome.
        let answer = move || self.0.forever().for_each(|_| _ = reloader.reload());
        std::thread::Builder::new().name("reload".into()).spawn(answer).map(drop)
    }

    #[cfg(not(unix))]
    pub fn answer_with(self, _: Reloader) -> io::Result<()> {
        Ok(())
    }
}
