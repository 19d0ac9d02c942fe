//! The flow format: one typed model, from which the YAML reader, the writer and the JSON Schema derive.
//!
//! Nothing here is async or knows a browser.

mod describe;
pub mod device;
mod diagnostic;
mod edit;
mod file;
pub mod fs;
pub mod keys;
mod model;
mod paths;
mod placeholder;
mod plan;
mod rules;
pub mod schema;
pub mod template;
pub mod yaml;

pub use device::Device;
pub use diagnostic::{Diagnostic, Location, Severity, Source, closest};
pub use file::FlowFile;
pub use model::*;
pub use plan::{Actor, AfterExpectation, Cleanup, DataAccess, Example, Plan, PlannedStep, Planner, needs_no_page};
pub use rules::{check_action, check_settings};

pub use self::fs::FLOW_SUFFIX;
