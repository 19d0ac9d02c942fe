//! The values that belong to a person: their password, their authenticator's code, and what their mail holds.

use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{Seek, Write};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use tokio::sync::RwLock;
use totp_rs::{Builder, Secret, Totp};
use trodden_browser::{Error, Result};
use trodden_flow::{Personal, digest};
use trodden_mail::MailSource;
use trodden_project::{Environment, vault};

/// How long a mail that has been used once is given to be followed by a newer one.
const WAIT_FOR_NEWER: Duration = Duration::from_secs(3);
/// A code with less time left than this might expire on its way.
const SHORTEST_CODE_LIFE: u64 = 2;

/// Where codes and links come from. One is shared by all of a run's flows.
#[derive(Default)]
pub struct OneTimeCodes {
    pub mail_source: Option<MailSource>,
    /// The last period whose code was used, for each key. Apps refuse a code that they have seen.
    used_periods: Mutex<HashMap<String, u64>>,
    mailboxes: Mutex<HashMap<String, Arc<RwLock<()>>>>,
    /// An authoring session may stay open for hours, so it keeps no run from a mailbox.
    is_authoring: bool,
}

/// An address's mail from some moment on. While it lasts, no other flow reads that address.
pub(crate) struct Mailbox {
    address: String,
    earlier: HashSet<String>,
    last_used: HashMap<Personal, String>,
    _lock: MailLock,
}

/// Held in this process, and by a file for the user's others.
pub(crate) struct MailLock {
    _here: Box<dyn Send>,
    _elsewhere: Option<File>,
}

impl Mailbox {
    /// Lets others read the address. Gives the mail that does not count, for `counting_from`.
    pub fn release(self) -> HashSet<String> {
        self.earlier
    }

    pub fn counting_from(self, earlier: HashSet<String>) -> Self {
        Self { earlier, ..self }
    }
}

impl OneTimeCodes {
    pub fn new(mail_source: Option<MailSource>) -> Self {
        Self { mail_source, ..Self::default() }
    }

    pub(crate) fn for_authoring(mail_source: Option<MailSource>) -> Self {
        Self { is_authoring: true, ..Self::new(mail_source) }
    }

    pub async fn totp(&self, key: &str) -> Result<String> {
        let totp = authenticator(key)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let period = {
            let soonest = (now.as_secs() + SHORTEST_CODE_LIFE) / totp.step();
            let mut used = self.used_periods.lock();
            let free = used.get(key).map_or(soonest, |last| soonest.max(last + 1));
            let period = claim_period(key, free, soonest).unwrap_or(free);
            used.insert(key.to_owned(), period);
            period
        };
        tokio::time::sleep(Duration::from_secs(period * totp.step()).saturating_sub(now)).await;
        Ok(totp.generate(period * totp.step()).to_string())
    }

    pub async fn open_mailbox(&self, address: &str) -> Result<Mailbox> {
        let lock = self.lock_mailbox(address, true).await;
        let earlier = self.mail_source()?.ids(address).await.map_err(Error::Service)?.into_iter().collect();
        Ok(Mailbox { address: address.to_owned(), earlier, last_used: HashMap::new(), _lock: lock })
    }

    /// For a flow that may cause mail to the address. Any number of those run together, and none beside one that reads it.
    pub async fn share_mailbox(&self, address: &str) -> MailLock {
        self.lock_mailbox(address, false).await
    }

    async fn lock_mailbox(&self, address: &str, is_reader: bool) -> MailLock {
        let lock = Arc::clone(self.mailboxes.lock().entry(address.to_lowercase()).or_default());
        let here: Box<dyn Send> =
            if is_reader { Box::new(lock.write_owned().await) } else { Box::new(lock.read_owned().await) };
        let file = shared_file("mail", &address.to_lowercase()).filter(|_| !self.is_authoring);
        let try_lock = |file: &File| if is_reader { file.try_lock() } else { file.try_lock_shared() };
        while let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(try_lock) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        MailLock { _here: here, _elsewhere: file }
    }

    /// The code or the link in the newest mail that has come since the mailbox was opened.
    pub async fn read_mail(
        &self,
        mailbox: &mut Mailbox,
        wanted: Personal,
        app: &Environment,
        patience: Duration,
    ) -> Result<String> {
        let (mail_source, began) = (self.mail_source()?, Instant::now());
        loop {
            let ids = mail_source.ids(&mailbox.address).await.map_err(Error::Service)?;
            let mut problem = format!("no mail came for {}", mailbox.address);
            if let Some(id) = ids.into_iter().next().filter(|newest| !mailbox.earlier.contains(newest)) {
                let mail = mail_source.read(&id).await.map_err(Error::Service)?;
                let (noun, value) = if wanted == Personal::MailLink {
                    ("link", mail.link(|link| app.is_app(link)))
                } else {
                    ("code", mail.code())
                };
                let may_be_stale =
                    mailbox.last_used.get(&wanted) == Some(&id) && began.elapsed() < WAIT_FOR_NEWER.min(patience);
                if let Some(value) = value.filter(|_| !may_be_stale) {
                    mailbox.last_used.insert(wanted, id);
                    return Ok(value);
                }
                problem = format!("the newest mail for {} has no {noun}", mailbox.address);
            }
            if began.elapsed() >= patience {
                return Err(Error::Refused(format!("{problem} within {}", trodden_flow::Time(patience))));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    fn mail_source(&self) -> Result<&MailSource> {
        self.mail_source.as_ref().ok_or_else(|| Error::Refused(NO_MAIL.into()))
    }
}

/// One that all of this user's Troddens on this machine see. Absent if their folder cannot be written to.
fn shared_file(kind: &str, about: &str) -> Option<File> {
    let path = vault::user_file("locks").ok()?.join(format!("{kind}-{}", &digest(about)[..16]));
    std::fs::create_dir_all(path.parent()?).ok()?;
    File::options().read(true).write(true).create(true).truncate(false).open(path).ok()
}

/// The first period from `free` on that no other run has taken. One far past `now` was noted by a clock that was wrong.
fn claim_period(key: &str, free: u64, now: u64) -> Option<u64> {
    let mut file = shared_file("totp", key)?;
    file.lock().ok()?;
    let last = std::io::read_to_string(&file).ok()?.parse::<u64>().ok().filter(|last| *last < now + 20);
    let period = last.map_or(free, |last| free.max(last + 1));
    file.rewind().and_then(|()| file.set_len(0)).and_then(|()| write!(file, "{period}")).ok()?;
    Some(period)
}

pub const NO_MAIL: &str = "this reads mail, and trodden.yaml has no `mail`";

/// From a key as apps show it, in groups and in either case, or from the address in their QR code.
pub(crate) fn authenticator(key: &str) -> Result<Totp> {
    let base32 = key.replace([' ', '-', '='], "").to_uppercase();
    let totp = match key.trim() {
        address if address.starts_with("otpauth:") => Totp::from_url_unchecked(address).ok(),
        _ => Secret::try_from_base32(base32).ok().map(|secret| Builder::new().with_secret(secret).build_noncompliant()),
    };
    let is_usable = |totp: &Totp| totp.step() > 0 && (6..=9).contains(&totp.digits());
    totp.filter(is_usable)
        .ok_or_else(|| Error::Refused("the `totp` secret is neither a base32 key nor an otpauth: address".into()))
}

#[cfg(test)]
mod tests {
    use super::authenticator;

    /// The key and the first time in appendix B of RFC 6238.
    #[test]
    fn a_key_gives_the_standard_code_however_it_is_written() {
        let code = |key| authenticator(key).unwrap().generate(59).to_string();
        assert_eq!(code("GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"), "287082");
        assert_eq!(code("gezd gnbv gy3t qojq gezd gnbv gy3t qojq"), "287082");
        assert_eq!(code("otpauth://totp/App:a?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8"), "94287082");
        assert!(authenticator("not a key!").is_err());
    }
}
