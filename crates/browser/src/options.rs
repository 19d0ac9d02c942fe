//! How a browser is launched.

use std::path::PathBuf;

use trodden_flow::{BrowserName, BrowserSettings, ColorScheme, Permission};

#[derive(Clone, Debug)]
pub struct LaunchOptions {
    pub browser: BrowserName,
    pub executable: PathBuf,
    pub headed: bool,
    /// A loopback port through which other programs can drive the browser too. Firefox takes only one at a time.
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
    /// For the browser of that name on this machine.
    pub fn find(browser: BrowserName, headed: bool) -> crate::Result<Self> {
        let executable = match browser {
            BrowserName::Chromium => crate::find::executable(headed)?,
            BrowserName::Firefox => crate::find::firefox()?,
        };
        Ok(Self { browser, headed, ..Self::headless(executable) })
    }

    /// For a Chromium.
    pub fn headless(executable: PathBuf) -> Self {
        Self {
            browser: BrowserName::Chromium,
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

/// The settings that Firefox takes only for all of its contexts together.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct SharedSettings {
    pub is_dark: bool,
    pub reduced_motion: bool,
    pub permissions: Vec<Permission>,
}

impl SharedSettings {
    pub fn of(browser: BrowserName, settings: &BrowserSettings) -> Self {
        match browser {
            BrowserName::Chromium => Self::default(),
            BrowserName::Firefox => Self {
                is_dark: settings.color_scheme == Some(ColorScheme::Dark),
                reduced_motion: settings.reduced_motion == Some(true),
                permissions: settings.granted(),
            },
        }
    }
}
