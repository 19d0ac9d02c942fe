//! The browser's process and its throwaway profile.
//!
//! The protocol runs over a pair of pipes. No other program can reach the browser through them, and it exits when
//! they close, so it does not outlive even a Trodden that is killed.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::LaunchOptions;

const PROFILE_PREFIX: &str = "trodden-browser-";
const IN_USE_FILE: &str = "in-use";

const SWITCHES: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--enable-automation",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-search-engine-choice-screen",
    "--disable-infobars",
    // The browser talks to the app and to nobody else.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-client-side-phishing-detection",
    "--metrics-recording-only",
    "--no-pings",
    // Every tab acts as if it were in front, and alike on every machine.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-field-trial-config",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-smooth-scrolling",
    "--allow-pre-commit-input",
    "--force-color-profile=srgb",
    // Text is smoothed in one way on whichever layer.
    "--disable-lcd-text",
    "--lang=en-US",
    "--accept-lang=en-US",
    // Saves a hop between processes for each request.
    "--enable-features=NetworkServiceInProcess2",
    // The headless shell would otherwise keep other sites' frames in one process, as no user's browser does.
    "--site-per-process",
    // The first two halve the time that a light page takes to load.
    "--disable-features=RenderDocument,PaintHolding,HttpsUpgrades,Translate,MediaRouter,DialMediaRouteProvider,\
     GlobalMediaControls,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying,\
     PasswordLeakDetection,DeferRendererTasksAfterInput,SpareRendererForSitePerProcess",
];

const HEADLESS_SWITCHES: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--hide-scrollbars",
    "--mute-audio",
    // Without a mouse attached, media queries would say that nothing can hover.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

pub(crate) struct Process {
    child: Child,
    last_words: Arc<Mutex<VecDeque<String>>>,
    // Dropped in this order: Windows cannot remove a file that is open.
    _in_use: File,
    folder: TempDir,
}

impl Process {
    /// Gives the process, the pipe that takes commands and the pipe that gives replies.
    pub fn spawn(options: &LaunchOptions) -> io::Result<(Self, PipeWriter, PipeReader)> {
        static SWEEP: std::sync::Once = std::sync::Once::new();
        SWEEP.call_once(remove_abandoned_profiles);
        // The profile holds the app's cookies.
        let folder = trodden_flow::fs::private_folder(PROFILE_PREFIX, None)?;
        // Locked before it has its name, so that no sweep can find it unlocked.
        let claim = folder.path().join("claim");
        let in_use = File::create(&claim)?;
        in_use.lock()?;
        std::fs::rename(claim, folder.path().join(IN_USE_FILE))?;

        let (commands_in, commands_out) = io::pipe()?;
        let (replies_in, replies_out) = io::pipe()?;
        let mut command = Command::new(&options.executable);
        command.args(SWITCHES).arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        command.args(options.debugging_port.map(|port| format!("--remote-debugging-port={port}")));
        // Edges are then smoothed in one way, whatever was drawn before.
        command.args((!options.may_draw_roughly).then_some("--disable-partial-raster"));
        command.args(options.has_small_window.then_some("--window-size=160,90"));
        command.args(options.ignore_certificate_errors.then_some("--ignore-certificate-errors"));
        if options.takes_client_certificates {
            command.arg(format!("--ignore-certificate-errors-spki-list={}", crate::tunnel::trusted_key()));
        }
        if !options.headed {
            command.args(HEADLESS_SWITCHES);
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = platform::spawn(command, commands_in, replies_out)?;

        let last_words = Arc::new(Mutex::new(VecDeque::new()));
        let (stderr, lines) = (child.stderr.take().expect("stderr is piped"), Arc::clone(&last_words));
        std::thread::spawn(move || {
            for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
                let mut lines = lines.lock();
                lines.push_back(String::from_utf8_lossy(&line).into_owned());
                if lines.len() > 6 {
                    lines.pop_front();
                }
            }
        });
        Ok((Self { child, last_words, _in_use: in_use, folder }, commands_out, replies_in))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The end of what the browser wrote to its standard error.
    pub fn last_words(&self) -> String {
        self.last_words.lock().iter().map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Process {
    /// The profile is thrown away, so a polite exit would save nothing.
    fn drop(&mut self) {
        platform::kill_with_children(&mut self.child);
        _ = self.child.wait();
        // A child that is not quite dead may still be writing there.
        for _ in 0..20 {
            if std::fs::remove_dir_all(self.folder.path().join("profile")).is_ok()
                || !self.folder.path().join("profile").exists()
            {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// A Trodden that was killed leaves its profiles behind, and no longer holds their locks.
fn remove_abandoned_profiles() {
    for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_abandoned = entry.file_name().to_string_lossy().starts_with(PROFILE_PREFIX)
            && File::open(entry.path().join(IN_USE_FILE)).is_ok_and(|file| file.try_lock().is_ok());
        if is_abandoned {
            _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::CommandExt;

    use command_fds::{CommandFdExt, FdMapping};
    use rustix::process::{Pid, Signal, geteuid, kill_process_group};

    use super::*;

    pub fn spawn(mut command: Command, commands: PipeReader, replies: PipeWriter) -> io::Result<Child> {
        // Chromium refuses to start as root with its sandbox on.
        if geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        // Containers give /dev/shm too little room.
        if !rustix::fs::statvfs("/dev/shm").is_ok_and(|it| it.f_bavail.saturating_mul(it.f_frsize) >= 2 << 30) {
            command.arg("--disable-dev-shm-usage");
        }
        let pipes = [(commands.into(), 3), (replies.into(), 4)];
        let pipes = pipes.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd });
        command.fd_mappings(pipes.into()).map_err(io::Error::other)?.process_group(0).spawn()
    }

    pub fn kill_with_children(child: &mut Child) {
        _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod platform {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    use super::*;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }

    pub fn spawn(mut command: Command, commands: PipeReader, replies: PipeWriter) -> io::Result<Child> {
        const INHERIT: u32 = 1;
        // Another browser that started meanwhile would inherit these pipes too, and keep them open.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let handles = [commands.as_raw_handle(), replies.as_raw_handle()];
        for handle in handles {
            // SAFETY: the handle belongs to a pipe that is open until this function returns.
            if unsafe { SetHandleInformation(handle, INHERIT, INHERIT) } == 0 {
                return Err(io::Error::last_os_error());
            }
        }
        let child =
            command.arg(format!("--remote-debugging-io-pipes={},{}", handles[0] as usize, handles[1] as usize)).spawn();
        drop((commands, replies));
        child
    }

    /// Chromium keeps its children in a job that ends with it.
    pub fn kill_with_children(child: &mut Child) {
        _ = child.kill();
    }
}
