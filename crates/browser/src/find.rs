//! Finding a Chromium on this machine.

use std::path::PathBuf;

use crate::install::{self, Build};
use crate::{Error, Result};

/// Names the browser to use.
pub const BROWSER_VARIABLE: &str = "TRODDEN_CHROME";

const SHELL_COMMANDS: [&str; 2] = ["chrome-headless-shell", "chromium-headless-shell"];
const FULL_COMMANDS: [&str; 7] =
    ["google-chrome-stable", "google-chrome", "chrome", "chromium", "chromium-browser", "microsoft-edge", "msedge"];

/// The browser that `TRODDEN_CHROME` names; else the headless shell, which is faster; else Chrome, Chromium or Edge.
///
/// The shell cannot show a window, so it is passed over if one is wanted.
pub fn executable(headed: bool) -> Result<PathBuf> {
    let named = std::env::var_os(BROWSER_VARIABLE).filter(|named| !named.is_empty()).map(PathBuf::from);
    if let Some(named) = named.filter(|named| !(headed && is_headless_shell(named))) {
        return which::which(&named).map_err(|_| Error::NoNamedBrowser(named));
    }
    let on_path = |commands: &[&str]| commands.iter().find_map(|command| which::which(command).ok());
    let shell = || install::installed(Build::HeadlessShell).or_else(|| on_path(&SHELL_COMMANDS));
    (!headed)
        .then(shell)
        .flatten()
        .or_else(|| install::installed(Build::Full))
        .or_else(|| on_path(&FULL_COMMANDS))
        .or_else(|| usual_places().find(|path| path.is_file()))
        .ok_or(Error::NoBrowser)
}

pub fn has_display() -> bool {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(is_set)
}

fn is_headless_shell(executable: &std::path::Path) -> bool {
    executable.file_name().is_some_and(|name| name.to_string_lossy().contains("headless"))
}

/// Where macOS and Windows keep browsers, which are not on the path there.
fn usual_places() -> impl Iterator<Item = PathBuf> {
    let mac = ["Google Chrome", "Chromium", "Microsoft Edge"].into_iter().flat_map(|app| {
        let folders = [Some(PathBuf::from("/")), dirs::home_dir()].into_iter().flatten();
        folders.map(move |folder| folder.join(format!("Applications/{app}.app/Contents/MacOS/{app}")))
    });
    let windows = [
        r"Google\Chrome\Application\chrome.exe",
        r"Chromium\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
    ]
    .into_iter()
    .flat_map(|program| {
        let folders = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
        folders.map(move |folder| PathBuf::from(folder).join(program))
    });
    mac.chain(windows)
}
