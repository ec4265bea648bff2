//! The one check that annotations, estimates and features describe the same recording, in seconds.

use sectio_core::{Error, Result};

/// What is further than both of these from the music's length describes another recording.
const TOLERANCE_SECONDS: f64 = 10.0;
const TOLERANCE_SHARE: f64 = 0.2;

/// What is known of a piece's length, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// That of its media.
    OfMusic(f64),
    /// That of an annotation, which may itself be off. The text names it, such as `the reference`.
    Of(&'static str, f64),
}

impl Length {
    /// The length itself.
    pub fn seconds(self) -> f64 {
        let (Self::OfMusic(seconds) | Self::Of(_, seconds)) = self;
        seconds
    }

    /// Refuses an estimate or a feature that ends far from it. `what` names that, such as `the estimate`.
    pub fn check(self, what: &str, end: f64) -> Result<()> {
        self.refuse_if_far(what, end, "times must be seconds of the same recording")
    }

    /// The same for an annotator's reference.
    pub fn check_reference(self, annotator: &str, end: f64) -> Result<()> {
        let advice = "it probably describes another recording; if it is only shifted, give the offset in offsets.csv";
        self.refuse_if_far(&format!("the reference by `{annotator}`"), end, advice)
    }

    fn refuse_if_far(self, what: &str, end: f64, advice: &str) -> Result<()> {
        let (known, music) = match self {
            Self::OfMusic(seconds) => ("the music", seconds),
            // Two annotations agree if both fit music whose length lies halfway between theirs.
            Self::Of(known, seconds) => (known, seconds.midpoint(end)),
        };
        if (end - music).abs() > TOLERANCE_SECONDS.max(TOLERANCE_SHARE * music) {
            let seconds = self.seconds();
            return Err(Error::malformed(format!("{what} lasts {end:.1} s but {known} {seconds:.1} s; {advice}")));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn two_that_fit_the_music_fit_each_other(music in 1.0..600.0f64, a in -0.99..0.99f64, b in -0.99..0.99f64) {
            let [a, b] = [a, b].map(|share| (music + share * (0.2 * music).max(10.0)).max(0.1));
            prop_assert!(Length::OfMusic(music).check("", a).and(Length::OfMusic(music).check("", b)).is_ok());
            prop_assert!(Length::Of("", a).check("", b).is_ok());
        }

        #[test]
        fn minutes_and_tenths_of_seconds_are_refused(seconds in 21.0..6000.0f64) {
            for length in [Length::OfMusic(seconds), Length::Of("", seconds)] {
                prop_assert!(length.check("", seconds / 60.0).is_err() && length.check("", seconds * 10.0).is_err());
            }
        }
    }
}
