//! What runs leave behind: results, their history in a database, the versions of flows, and reports.
//!
//! A run never prints. It gives one stream of [`RunEvent`]s, and every front end renders that.

mod database;
mod distributed;
mod event;
pub mod heal_history;
mod history;
pub mod provenance;
pub mod report;
mod result;
pub mod versions;

pub use self::database::{DatabaseError, RunLock, Store, TrendPoint, Trends, VersionHead};
pub use self::distributed::DistributedRun;
pub use self::event::{Emit, RunEvent};
pub use self::history::{Loss, losses};
pub use self::result::*;
