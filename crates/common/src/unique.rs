//! The value of `{{unique}}`, and other names that must not clash.

/// Lower-case letters and digits, a letter first: fit for a name, an e-mail address and an identifier.
pub fn unique() -> String {
    std::iter::once(fastrand::lowercase()).chain((0..9).map(|_| fastrand::digit(36))).collect()
}
