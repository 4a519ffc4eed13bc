//! A paper's claims, and the verdicts on them.

use std::fmt;

/// Whether a paper's claim holds here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The measurement agrees with the claim.
    Reproduced,
    /// It does not.
    NotReproduced,
    /// The two are not measurements of the same thing.
    NotComparable,
    /// The paper ran no such experiment. Ours supports its claim, or meets our own goal.
    Holds,
    /// The paper ran no such experiment, and ours does not.
    DoesNotHold,
    /// The paper ran no such experiment, and there is no claim to test.
    Extension,
}

impl Verdict {
    /// The verdict on a claim that can be compared.
    pub fn of(holds: bool) -> Verdict {
        if holds { Verdict::Reproduced } else { Verdict::NotReproduced }
    }

    /// The same for an experiment that the paper did not run.
    pub fn of_extension(holds: bool) -> Verdict {
        if holds { Verdict::Holds } else { Verdict::DoesNotHold }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Reproduced => "reproduced",
            Verdict::NotReproduced => "not reproduced",
            Verdict::NotComparable => "not comparable",
            Verdict::Holds => "extension: holds",
            Verdict::DoesNotHold => "extension: does not hold",
            Verdict::Extension => "extension",
        })
    }
}

/// A paper's claim beside the measurement.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What the paper says.
    pub claim: String,
    /// What was measured.
    pub measured: String,
    /// Computed from the data.
    pub verdict: Verdict,
    /// The test that gives the verdict.
    pub rule: String,
}
