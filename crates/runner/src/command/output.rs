//! What a command left behind: its exit code and output, and `state.json` and `logs.txt` in its run folder.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use trodden_common::Masker;

/// So many bytes are kept, from the end, of a log and of each stream of output.
pub(super) const KEPT_BYTES: usize = 1 << 20;

/// Any other status may mean trouble, so it passes only where a flow expects it by name.
const SUCCESS_WORDS: [&str; 9] =
    ["success", "successful", "succeeded", "ok", "passed", "complete", "completed", "done", "finished"];

#[derive(Clone, Debug)]
pub struct CommandOutput {
    /// Absent if a signal ended it.
    pub exit_code: Option<i32>,
    /// `None` without a state.json. An error says what is wrong with the one that is there.
    pub state: Result<Option<CommandState>, String>,
    /// logs.txt, or the output if there is no such file.
    pub log: String,
    pub duration: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandState {
    pub status: String,
    pub transactions: Option<u64>,
    pub system_exceptions: Option<u64>,
}

impl CommandOutput {
    pub(super) fn read(folder: &Path, exit_code: Option<i32>, output: &str, duration: Duration) -> Self {
        let state = match read_end(&folder.join("state.json")) {
            Ok(bytes) if bytes.len() > KEPT_BYTES => Err("it is larger than 1 MiB".to_owned()),
            Ok(bytes) => CommandState::parse(&bytes).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.to_string()),
        };
        let log = read_end(&folder.join("logs.txt")).map_or_else(|_| output.to_owned(), |bytes| last_lines(&bytes));
        Self { exit_code, state, log, duration }
    }

    pub(super) fn masked(mut self, masker: &Masker) -> Self {
        if let Ok(Some(state)) = &mut self.state {
            state.status = masker.mask(&state.status).to_string();
        }
        Self { log: masker.mask(&self.log).to_string(), ..self }
    }
}

impl CommandState {
    pub fn is_success(&self) -> bool {
        SUCCESS_WORDS.iter().any(|word| self.status.eq_ignore_ascii_case(word))
    }

    /// Errors quote nothing from the file.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let json: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
            .map_err(|error| format!("it is not JSON: {error}"))?;
        let status = json["status"].as_str().ok_or("it has no text for `status`")?.to_owned();
        let totals = &json["totals"];
        if !(totals.is_null() || totals.is_object()) {
            return Err("`totals` is not an object".into());
        }
        let count = |key: &str| match &totals[key] {
            Value::Null => Ok(None),
            value => {
                let whole = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
                whole.map(|number| Some(number as u64)).ok_or_else(|| format!("`totals.{key}` is not a count"))
            }
        };
        Ok(Self { status, transactions: count("transactions")?, system_exceptions: count("systemExceptions")? })
    }
}

/// Gives one byte more than is kept if there is more, which tells that the start is missing.
fn read_end(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let (mut file, most, mut bytes) = (File::open(path)?, KEPT_BYTES as u64 + 1, Vec::new());
    file.seek(SeekFrom::Start(metadata.len().saturating_sub(most)))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The whole lines that fit. A line that is cut could begin with the end of a secret, which no masker would know.
pub(super) fn last_lines(bytes: &[u8]) -> String {
    let kept = match bytes.len().checked_sub(KEPT_BYTES + 1) {
        Some(cut) => bytes[cut..].splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default(),
        None => bytes,
    };
    String::from_utf8_lossy(kept).replace("\r\n", "\n")
}
