//! The debugger: a flow's steps are taken as a person orders them, and may be changed on the way.
//!
//! A front end sends [`Order`]s and is told [`DebugEvent`]s. The steps are a `SteppedRun`'s to take, and the pages are
//! shown, picked from and recorded in by the recorder. Nothing is stored as a run, and a file is written only to be saved.

mod edits;
mod flow;
mod order;
mod session;
mod step_ref;
mod typed;
mod view;

pub use self::flow::{DebugOptions, Link, check_breaks, debug_flow};
pub use self::order::{Order, Orders, Remote, channel};
pub use self::step_ref::StepRef;
pub use self::view::{DebugEvent, Ending, Phase, Remark, StepLine, StepState, View};
