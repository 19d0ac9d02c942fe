//! How much a trace may hold. What is left out is said in it.

use crate::model::Trace;

/// Different things that one step is noted to have waited for.
pub const WAITS: usize = 10;

#[derive(Clone, Copy)]
pub enum Limit {
    Requests,
    SocketMessages,
    ConsoleLines,
    Snapshots,
    BodyBytes,
    AllBodyBytes,
    ResourceBytes,
    AllResourceBytes,
}

impl Limit {
    pub fn most(self) -> usize {
        match self {
            Self::Requests => 5000,
            Self::SocketMessages | Self::ConsoleLines => 1000,
            Self::Snapshots => 200,
            Self::BodyBytes => 256 << 10,
            Self::AllBodyBytes => 8 << 20,
            Self::ResourceBytes => 4 << 20,
            Self::AllResourceBytes => 12 << 20,
        }
    }

    fn sentence(self) -> String {
        let (most, mebibytes) = (self.most(), self.most() >> 20);
        match self {
            Self::Requests => format!("Only the first {most} requests are kept."),
            Self::SocketMessages => format!("Only the first {most} socket messages are kept."),
            Self::ConsoleLines => {
                format!("After {most} lines of the console, only errors are kept, up to as many again.")
            }
            Self::Snapshots => format!("After {most} snapshots, only that of a failure is kept."),
            Self::BodyBytes => format!("A body is cut short after {} KiB.", most >> 10),
            Self::AllBodyBytes => format!("After {mebibytes} MiB of bodies, the later ones are left out."),
            Self::ResourceBytes => format!("A style sheet, picture or font of more than {mebibytes} MiB is left out."),
            Self::AllResourceBytes => format!("Style sheets, pictures and fonts are kept up to {mebibytes} MiB."),
        }
    }
}

impl Trace {
    /// False if `amount` has reached the limit, which is then noted.
    pub fn has_room(&mut self, limit: Limit, amount: usize) -> bool {
        if amount >= limit.most() {
            self.note_cut(&limit.sentence());
        }
        amount < limit.most()
    }

    pub fn note_cut(&mut self, sentence: &str) {
        if !self.cut.iter().any(|known| known == sentence) {
            self.cut.push(sentence.to_owned());
        }
    }
}
