//! The fixed times for which a page is given the chance to do something more.

use std::sync::LazyLock;
use std::time::Duration;

/// `TRODDEN_WAITS` is a factor for all of them. Tests lower it for an app that they know to have no timers.
pub fn scaled(usual: Duration) -> Duration {
    static FACTOR: LazyLock<f64> = LazyLock::new(|| {
        let given = std::env::var("TRODDEN_WAITS").ok().and_then(|text| text.parse().ok());
        given.filter(|factor| (0.0..=100.0).contains(factor)).unwrap_or(1.0)
    });
    usual.mul_f64(*FACTOR)
}
