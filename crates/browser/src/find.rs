//! Finding a Chromium or a Firefox on this machine.

use std::path::PathBuf;

use crate::install::{self, Build};
use crate::{Error, Result};

/// Names the Chromium to use.
pub const BROWSER_VARIABLE: &str = "TRODDEN_CHROME";
pub const FIREFOX_VARIABLE: &str = "TRODDEN_FIREFOX";

const SHELL_COMMANDS: [&str; 2] = ["chrome-headless-shell", "chromium-headless-shell"];
const FULL_COMMANDS: [&str; 7] =
    ["google-chrome-stable", "google-chrome", "chrome", "chromium", "chromium-browser", "microsoft-edge", "msedge"];

/// The browser that `TRODDEN_CHROME` names; else the headless shell, which is faster; else Chrome, Chromium or Edge.
///
/// The shell cannot show a window, so it is passed over if one is wanted.
pub fn executable(headed: bool) -> Result<PathBuf> {
    if let Some(named) = named_by(BROWSER_VARIABLE).filter(|named| !(headed && is_headless_shell(named))) {
        return which::which(&named).map_err(|_| Error::NoNamedBrowser(named, BROWSER_VARIABLE));
    }
    let shell = || install::installed(Build::HeadlessShell).or_else(|| on_path(&SHELL_COMMANDS));
    let mac = ["Google Chrome", "Chromium", "Microsoft Edge"].map(|app| (app, app));
    let windows = [
        r"Google\Chrome\Application\chrome.exe",
        r"Chromium\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
    ];
    (!headed)
        .then(shell)
        .flatten()
        .or_else(|| install::installed(Build::Full))
        .or_else(|| on_path(&FULL_COMMANDS))
        .or_else(|| in_usual_place(&mac, &windows))
        .ok_or(Error::NoBrowser)
}

/// The one that `TRODDEN_FIREFOX` names; else the one that Trodden has fetched; else the system's.
pub fn firefox() -> Result<PathBuf> {
    if let Some(named) = named_by(FIREFOX_VARIABLE) {
        return which::which(&named).map_err(|_| Error::NoNamedBrowser(named, FIREFOX_VARIABLE));
    }
    install::firefox::installed()
        .or_else(|| on_path(&["firefox", "firefox-esr"]))
        .or_else(|| in_usual_place(&[("Firefox", "firefox")], &[r"Mozilla Firefox\firefox.exe"]))
        .ok_or(Error::NoFirefox)
}

fn named_by(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|named| !named.is_empty()).map(PathBuf::from)
}

fn on_path(commands: &[&str]) -> Option<PathBuf> {
    commands.iter().find_map(|command| which::which(command).ok())
}

pub fn has_display() -> bool {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(is_set)
}

fn is_headless_shell(executable: &std::path::Path) -> bool {
    executable.file_name().is_some_and(|name| name.to_string_lossy().contains("headless"))
}

/// Where macOS and Windows keep browsers, which are not on the path there. `mac` has each app with its program.
fn in_usual_place(mac: &[(&str, &str)], windows: &[&str]) -> Option<PathBuf> {
    let mac = mac.iter().flat_map(|(app, program)| {
        let folders = [Some(PathBuf::from("/")), dirs::home_dir()].into_iter().flatten();
        folders.map(move |folder| folder.join(format!("Applications/{app}.app/Contents/MacOS/{program}")))
    });
    let windows = windows.iter().flat_map(|program| {
        let folders = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
        folders.map(move |folder| PathBuf::from(folder).join(program))
    });
    mac.chain(windows).find(|path| path.is_file())
}
