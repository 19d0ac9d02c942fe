//! Starting Chromium.
//!
//! The protocol runs over a pair of pipes. No other program can reach the browser through them, and it exits when
//! they close, so it does not outlive even a Trodden that is killed.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Child, Command, Stdio};

use crate::LaunchOptions;
use crate::process::Process;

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

/// Gives the process, the pipe that takes commands and the pipe that gives replies.
pub(super) fn spawn(options: &LaunchOptions) -> io::Result<(Process, PipeWriter, PipeReader)> {
    let (commands_in, commands_out) = io::pipe()?;
    let (replies_in, replies_out) = io::pipe()?;
    let start = |profile: &std::path::Path| {
        let mut command = Command::new(&options.executable);
        command.args(SWITCHES).arg(format!("--user-data-dir={}", profile.display()));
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
        platform::spawn(command, commands_in, replies_out)
    };
    Ok((Process::spawn(start, |_| ())?, commands_out, replies_in))
}

#[cfg(unix)]
mod platform {
    use std::os::unix::process::CommandExt;

    use command_fds::{CommandFdExt, FdMapping};
    use rustix::process::geteuid;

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
        static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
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
}
