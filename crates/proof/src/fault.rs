//! The ways in which the app is sabotaged.

use serde::{Deserialize, Serialize};

use crate::{Effect, Kind, Observed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The write is answered as in the good run, and never reaches the app.
    Lose(usize),
    /// A write that the app refused is answered with an error instead.
    Fail(usize),
    /// One entry of an edit gets another value of the same shape if its field came empty, and is otherwise left out.
    Vary { write: usize, entry: usize },
    /// The step is left out.
    Skip(usize),
    /// Each page loses its content, and keeps its frame.
    Empty,
}

impl Fault {
    pub fn write(self) -> Option<usize> {
        match self {
            Self::Lose(write) | Self::Fail(write) | Self::Vary { write, .. } => Some(write),
            Self::Skip(_) | Self::Empty => None,
        }
    }

    /// An edit's fields are not among them: what losing it shows decides which of those need a run.
    pub(crate) fn first_ones(observed: &Observed) -> Vec<Self> {
        let of_writes = observed.writes.iter().enumerate();
        let of_writes =
            of_writes.map(|(at, it)| if it.effect == Effect::Refused { Self::Fail(at) } else { Self::Lose(at) });
        match observed.writes.is_empty() {
            true => [Self::Empty].into_iter().chain(deciding_actions(observed).map(Self::Skip)).collect(),
            false => of_writes.collect(),
        }
    }

    /// What it is done to, in words that stay the same when steps are added to the test.
    pub fn subject(self, observed: &Observed) -> String {
        let shape = |at: usize| &observed.writes[at].shape;
        match self {
            Self::Lose(at) => format!("lose {}", shape(at)),
            Self::Fail(at) => format!("fail {}", shape(at)),
            Self::Vary { write, entry } => {
                format!("vary {} {}", shape(write), observed.writes[write].entries[entry].label)
            }
            Self::Skip(step) => format!("skip {}", observed.trace.steps[step].written),
            Self::Empty => "empty".into(),
        }
    }

    pub fn describe(self, observed: &Observed) -> String {
        let steps = &observed.trace.steps;
        let of_write = |at: usize| format!("{}: {}", steps[observed.writes[at].step].place, observed.writes[at].shape);
        match self {
            Self::Lose(at) if observed.writes[at].channel == trodden_traffic::Channel::Storage => {
                format!("{} is not kept", of_write(at))
            }
            Self::Lose(at) => format!("{} is answered as usual, and nothing is stored", of_write(at)),
            Self::Fail(at) => format!("{} is answered with an error", of_write(at)),
            Self::Vary { write, entry } => {
                format!("{} loses the change to {}", of_write(write), observed.writes[write].entries[entry].label)
            }
            Self::Skip(step) => format!("{}: \"{}\" does nothing", steps[step].place, steps[step].written),
            Self::Empty => "the pages lose their content".into(),
        }
    }
}

/// The last action before each run of expectations, unless a page has been opened since.
fn deciding_actions(observed: &Observed) -> impl Iterator<Item = usize> {
    let mut last = None;
    observed.trace.steps.iter().enumerate().filter_map(move |(at, step)| {
        match step.kind {
            Kind::Acts if !step.is_optional => last = Some(at),
            Kind::Opens(_) => last = None,
            _ => {}
        }
        last.take_if(|acted| *acted < at && step.expects())
    })
}
