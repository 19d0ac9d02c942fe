//! The browser's process and its throwaway profile.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;

const PROFILE_PREFIX: &str = "trodden-browser-";
const IN_USE_FILE: &str = "in-use";

pub(crate) struct Process {
    child: Child,
    last_words: Arc<Mutex<VecDeque<String>>>,
    // Dropped in this order: Windows cannot remove a file that is open.
    _in_use: File,
    folder: TempDir,
}

impl Process {
    /// `start` gets the place for the profile. Its child leads a process group of its own, and has its standard error piped.
    /// `hear` gets each line of that.
    pub fn spawn(
        start: impl FnOnce(&Path) -> io::Result<Child>,
        hear: impl Fn(&str) + Send + 'static,
    ) -> io::Result<Self> {
        static SWEEP: std::sync::Once = std::sync::Once::new();
        SWEEP.call_once(remove_abandoned_profiles);
        // The profile holds the app's cookies.
        let folder = trodden_flow::fs::private_folder(PROFILE_PREFIX, None)?;
        // Locked before it has its name, so that no sweep can find it unlocked.
        let claim = folder.path().join("claim");
        let in_use = File::create(&claim)?;
        in_use.lock()?;
        std::fs::rename(claim, folder.path().join(IN_USE_FILE))?;

        let mut child = start(&folder.path().join("profile"))?;

        let last_words = Arc::new(Mutex::new(VecDeque::new()));
        let (stderr, lines) = (child.stderr.take().expect("stderr is piped"), Arc::clone(&last_words));
        std::thread::spawn(move || {
            for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
                let (line, mut lines) = (String::from_utf8_lossy(&line).into_owned(), lines.lock());
                hear(&line);
                lines.push_back(line);
                if lines.len() > 6 {
                    lines.pop_front();
                }
            }
        });
        Ok(Self { child, last_words, _in_use: in_use, folder })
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
        kill_with_children(&mut self.child);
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
fn kill_with_children(child: &mut Child) {
    use rustix::process::{Pid, Signal, kill_process_group};
    _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// A browser's children end with it there.
#[cfg(windows)]
fn kill_with_children(child: &mut Child) {
    _ = child.kill();
}
