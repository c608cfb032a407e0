//! The two kinds of token count. [`TokenScale`](crate::provider::TokenScale) converts the size of a request between them.

use std::fmt;

use derive_more::{Add, AddAssign, Div, Mul, Sub, SubAssign, Sum};
use serde::{Deserialize, Serialize};
use tideline_text::{cut, tokens};
use ts_rs::TS;

/// What a provider adds around a message or a call.
pub(crate) const FRAME: Tokens = Tokens(4);
/// No window holds a longer text whole, so its exact count would change no decision.
const EXACT_COUNT_BYTES: usize = 8 << 20;

macro_rules! token_count {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize, TS)]
        #[derive(Add, AddAssign, Div, Mul, Sub, SubAssign, Sum)]
        pub struct $name(pub u64);

        impl $name {
            pub const ZERO: Self = Self(0);
            pub const MAX: Self = Self(u64::MAX);

            pub fn share(self, fraction: f64) -> Self {
                Self((self.as_f64() * fraction) as u64)
            }

            pub fn saturating_sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }

            pub fn as_f64(self) -> f64 {
                self.0 as f64
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(&cut::grouped(self.0 as usize))
            }
        }
    };
}

token_count! {
    /// Tokens by our own count. Plans and budgets use these.
    Tokens
}

token_count! {
    /// Tokens as a provider counts them. Windows, bills and all that the user reads use these.
    ProviderTokens
}

impl Tokens {
    pub fn count(text: &str) -> Self {
        Self(tokens::count(text))
    }

    /// Much quicker than [`Tokens::count`], and usually within a quarter of it.
    pub fn estimate(text: &str) -> Self {
        Self(tokens::estimate(text))
    }

    /// The size of a message that holds `text`.
    pub fn of_message(text: &str) -> Self {
        if text.len() > EXACT_COUNT_BYTES {
            FRAME + Self::estimate(text)
        } else {
            FRAME + Self::count(text)
        }
    }

    /// The start of `text` that fits in this many tokens.
    pub fn head(self, text: &str) -> &str {
        tokens::head(text, self.0)
    }
}
