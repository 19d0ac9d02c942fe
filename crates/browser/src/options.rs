//! How a browser is launched.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct LaunchOptions {
    pub executable: PathBuf,
    pub headed: bool,
    /// A loopback port through which other programs can drive the browser too.
    pub debugging_port: Option<u16>,
    /// None of its pictures will be compared, so it need redraw only what has changed.
    pub may_draw_roughly: bool,
    /// Pages keep their size, and only a corner of each is drawn, which saves a third of the work on one that moves.
    pub has_small_window: bool,
    /// For the whole browser, since nothing less reaches a service worker's script.
    pub ignore_certificate_errors: bool,
    /// Its contexts may have a client certificate.
    pub takes_client_certificates: bool,
}

impl LaunchOptions {
    pub fn headless(executable: PathBuf) -> Self {
        Self {
            executable,
            headed: false,
            debugging_port: None,
            may_draw_roughly: false,
            has_small_window: false,
            ignore_certificate_errors: false,
            takes_client_certificates: false,
        }
    }
}
