//! A flow as a subject of the proof: one good run that is watched closely, and runs with a fault.

mod drafting;
mod effects;
mod evidence;
mod observer;
mod read_back;
mod tracer;
mod trial;

pub use drafting::{lasting, local, route_pattern, varies};
pub use effects::{has_lasted, judge_reply};
pub use observer::{Observation, end_of_checks};
pub use tracer::outline;

pub use self::observer::observe;
pub use self::read_back::{ReadBack, ReadBackPage};
pub use self::trial::try_fault;
