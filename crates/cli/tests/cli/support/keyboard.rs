//! A terminal at which the answers have been typed ahead.

use std::fs::File;
use std::io::Write;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

pub struct Keyboard {
    _keys: File,
    path: String,
}

impl Keyboard {
    pub fn typing(text: &str) -> Self {
        let keys = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&keys).and_then(|()| unlockpt(&keys)).unwrap();
        let (path, mut keys) = (ptsname(&keys, Vec::new()).unwrap().into_string().unwrap(), File::from(keys));
        keys.write_all(text.as_bytes()).unwrap();
        // A terminal that nobody reads fills up, and stops whoever writes to it.
        let mut screen = keys.try_clone().unwrap();
        std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
        Self { _keys: keys, path }
    }

    pub(super) fn terminal(&self) -> File {
        File::options().read(true).write(true).open(&self.path).unwrap()
    }
}
