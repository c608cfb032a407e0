//! No list of overflow wordings is complete. A refusal in unknown words is tried once as an overflow, and what comes
//! of the smaller request decides what those words mean.

use super::RequestSize;

/// A request has to shrink to this share to prove anything.
const SMALLER: f64 = 0.9;
const WORDING_WORDS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    /// Worth one smaller request.
    Untried,
    /// A smaller request was answered.
    Overflow,
    /// A smaller request failed alike.
    Unrelated,
}

#[derive(Clone, Debug)]
struct Unrelated {
    wording: String,
    /// Refusals in a row since a request was answered. None while none has been.
    relapses: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct UnexplainedRefusals {
    /// The newest request, if it was refused in unknown words.
    last: Option<(String, RequestSize)>,
    overflow: Option<String>,
    unrelated: Option<Unrelated>,
}

impl UnexplainedRefusals {
    pub fn verdict(&self, message: &str) -> Verdict {
        let wording = wording(message);
        if self
            .unrelated
            .as_ref()
            .is_some_and(|known| known.wording == wording)
        {
            Verdict::Unrelated
        } else if self.overflow == Some(wording) {
            Verdict::Overflow
        } else {
            Verdict::Untried
        }
    }

    /// `has_fitted` says whether a request of this size was answered before.
    pub fn refused(&mut self, message: &str, request: RequestSize, has_fitted: bool) -> Verdict {
        let wording = wording(message);
        let failed_alike = self
            .last
            .as_ref()
            .is_some_and(|(last, size)| *last == wording && is_smaller(request, *size));
        match self.verdict(message) {
            Verdict::Unrelated => self.relapse(),
            Verdict::Overflow if !has_fitted => {}
            Verdict::Overflow | Verdict::Untried => {
                if failed_alike {
                    self.overflow.take_if(|known| *known == wording);
                    self.unrelated = Some(Unrelated {
                        wording: wording.clone(),
                        relapses: None,
                    });
                }
            }
        }
        self.last = Some((wording, request));
        self.verdict(message)
    }

    /// A gateway may use one wording for everything. If it went away and now blocks a second turn, it is tried again.
    fn relapse(&mut self) {
        if let Some(Unrelated {
            relapses: Some(count),
            ..
        }) = &mut self.unrelated
        {
            *count += 1;
            if *count >= 2 {
                self.unrelated = None;
            }
        }
    }

    /// Returns the refused request, if this answer shows for the first time that it was too large.
    pub fn answered(&mut self, request: RequestSize) -> Option<RequestSize> {
        let last = self.last.take();
        if let Some(known) = &mut self.unrelated {
            known.relapses = Some(0);
        }
        let (wording, refused) = last.filter(|(_, refused)| is_smaller(request, *refused))?;
        if self.verdict(&wording) != Verdict::Untried {
            return None;
        }
        self.overflow = Some(wording);
        Some(refused)
    }
}

fn is_smaller(request: RequestSize, than: RequestSize) -> bool {
    request.input < than.input.share(SMALLER) || request.cap < than.cap.share(SMALLER)
}

/// The message without its sizes and request ids.
fn wording(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric());
    let plain =
        words.filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit()));
    plain.take(WORDING_WORDS).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ProviderTokens;

    fn request(input: u64) -> RequestSize {
        RequestSize {
            input: ProviderTokens(input),
            cap: ProviderTokens(4000),
        }
    }

    #[test]
    fn words_that_a_smaller_request_gets_past_mean_an_overflow() {
        let mut refusals = UnexplainedRefusals::default();
        assert_eq!(
            refusals.refused("No room for 50000 (id a1f3)", request(50_000), false),
            Verdict::Untried
        );
        assert_eq!(refusals.answered(request(20_000)), Some(request(50_000)));
        assert_eq!(
            refusals.refused("No room for 51000 (id 77b0)", request(51_000), false),
            Verdict::Overflow
        );
    }

    #[test]
    fn words_that_a_smaller_request_gets_too_are_not_tried_again() {
        let mut refusals = UnexplainedRefusals::default();
        refusals.refused("No", request(50_000), false);
        for size in [20_000, 21_000, 22_000] {
            assert_eq!(
                refusals.refused("No", request(size), true),
                Verdict::Unrelated
            );
        }
        assert_eq!(refusals.verdict("Something else"), Verdict::Untried);
    }

    #[test]
    fn unrelated_words_get_another_trial_when_they_come_back_to_stay() {
        let mut refusals = UnexplainedRefusals::default();
        refusals.refused("No", request(50_000), false);
        refusals.refused("No", request(20_000), true);
        refusals.answered(request(21_000));
        assert_eq!(
            refusals.refused("No", request(90_000), false),
            Verdict::Unrelated
        );
        assert_eq!(
            refusals.refused("No", request(90_010), false),
            Verdict::Untried
        );
    }
}
