//! Starting Firefox.
//!
//! It listens on a loopback port, and takes one session at a time, so no other program can drive it once ours has begun.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};
use trodden_flow::Permission;

use crate::LaunchOptions;
use crate::options::SharedSettings;
use crate::process::Process;

/// Beside those that Firefox sets by itself when it is driven.
const PREFERENCES: &str = include_str!("preferences.txt");

/// Nobody sees the window, and pictures are taken of the page itself. Drawing it would double the cost of a light flow.
const HEADLESS_STYLE: &str = "#navigator-toolbox { display: none !important } #browser { opacity: 0 !important }";

/// Gives the process, and its address once it listens.
pub(super) fn spawn(options: &LaunchOptions, shared: &SharedSettings) -> io::Result<(Process, mpsc::Receiver<String>)> {
    let (listening, address) = mpsc::channel();
    let hear = move |line: &str| {
        line.strip_prefix("WebDriver BiDi listening on ws://").map(|address| listening.send(address.trim().to_owned()));
    };
    let start = |profile: &std::path::Path| {
        std::fs::create_dir(profile)?;
        let chosen = preferences(options, shared)
            .chain([("browser.download.dir", json!(profile))])
            .map(|(name, value)| format!("user_pref(\"{name}\", {value});\n"));
        std::fs::write(profile.join("user.js"), PREFERENCES.to_owned() + &String::from_iter(chosen))?;
        if !options.headed {
            std::fs::create_dir(profile.join("chrome"))?;
            std::fs::write(profile.join("chrome/userChrome.css"), HEADLESS_STYLE)?;
        }
        let mut command = platform::command(&options.executable);
        command.args(["--no-remote", "--remote-debugging-port", "0", "--profile"]).arg(profile);
        command.args((!options.headed).then_some("--headless")).arg("about:blank");
        command.env("MOZ_CRASHREPORTER_DISABLE", "1").env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1");
        // It would make folders of its own in the user's home.
        command.env("XDG_CONFIG_HOME", profile);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        platform::spawn(command)
    };
    Ok((Process::spawn(start, hear)?, address))
}

fn preferences(options: &LaunchOptions, shared: &SharedSettings) -> impl Iterator<Item = (&'static str, Value)> {
    const MOUSE: u8 = 6;
    let is_granted = |permission| shared.permissions.contains(&permission);
    let answer = |permission| json!(if is_granted(permission) { 1 } else { 2 });
    let always = [
        ("layout.css.prefers-color-scheme.content-override", json!(u8::from(!shared.is_dark))),
        ("ui.prefersReducedMotion", json!(u8::from(shared.reduced_motion))),
        ("permissions.default.geo", answer(Permission::Geolocation)),
        ("permissions.default.camera", answer(Permission::Camera)),
        ("permissions.default.microphone", answer(Permission::Microphone)),
        ("permissions.default.desktop-notification", answer(Permission::Notifications)),
        ("permissions.default.midi", answer(Permission::Midi)),
    ];
    let headless = [
        ("toolkit.legacyUserProfileCustomizations.stylesheets", json!(true)),
        ("ui.useOverlayScrollbars", json!(1)),
        ("layout.testing.scrollbars.always-hidden", json!(true)),
        ("media.volume_scale", json!("0.0")),
        // Without a mouse attached, media queries would say that nothing can hover.
        ("ui.primaryPointerCapabilities", json!(MOUSE)),
        ("ui.allPointerCapabilities", json!(MOUSE)),
    ];
    always.into_iter().chain((!options.headed).then_some(headless).into_iter().flatten())
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::CommandExt;

    use super::*;

    /// Firefox does not exit when its driver is gone. So a shell in its process group reads a pipe that closes when Trodden
    /// ends, however that comes about, and then kills the group.
    pub fn command(executable: &std::path::Path) -> Command {
        let mut command = Command::new("/bin/sh");
        let script = r#"exec 3<&0; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-"#;
        command.args(["-c", script, "firefox"]).arg(executable);
        command
    }

    pub fn spawn(mut command: Command) -> io::Result<Child> {
        command.stdin(Stdio::piped()).process_group(0).spawn()
    }
}

#[cfg(windows)]
mod platform {
    use super::*;

    pub fn command(executable: &std::path::Path) -> Command {
        let mut command = Command::new(executable);
        // Or the first process would hand over to another, and exit.
        command.arg("--wait-for-browser");
        command
    }

    /// The job is closed when Trodden ends, however that comes about, and takes its processes along.
    pub fn spawn(mut command: Command) -> io::Result<Child> {
        use std::os::windows::io::AsRawHandle;
        static JOBS: parking_lot::Mutex<Vec<win32job::Job>> = parking_lot::Mutex::new(Vec::new());
        let job = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.stdin(Stdio::null()).spawn()?;
        job.assign_process(child.as_raw_handle() as isize)?;
        JOBS.lock().push(job);
        Ok(child)
    }
}
