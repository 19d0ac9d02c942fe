//! Asserting on what a command, a server or a tool has said.

/// Gives a type `says` and `never_says`, about the text that `$said` finds in one.
macro_rules! can_say {
    ($type:ty, |$it:ident| $said:expr) => {
        impl $type {
            #[track_caller]
            pub fn says(self, text: &str) -> Self {
                let $it = &self;
                assert!($said.contains(text), "`{text}` is not in:\n{}", $said);
                self
            }

            #[track_caller]
            pub fn never_says(self, text: &str) -> Self {
                let $it = &self;
                assert!(!$said.contains(text), "`{text}` is in:\n{}", $said);
                self
            }
        }
    };
}

pub(crate) use can_say;
