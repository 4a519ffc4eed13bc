//! Supports and confidences, kept as exact fractions: 0.56 of 25 baskets is 14, not 14.000000000000002.

use cellsim_files::whole_within;
use std::str::FromStr;

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fraction {
    numerator: u64,
    denominator: u64,
}

impl Fraction {
    /// The least whole number that is at least this share of `total`.
    pub fn of(self, total: u64) -> u64 {
        (u128::from(self.numerator) * u128::from(total)).div_ceil(self.denominator.into()) as u64
    }

    fn parse(text: &str) -> Option<Fraction> {
        let (number, percent) =
            text.strip_suffix('%').map_or((text, 0), |number| (number.trim_end(), 2));
        let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
        let places = decimals.len() as i64 + percent - i64::from(exponent.parse::<i32>().ok()?);
        let numerator: u64 = format!("{whole}{decimals}").parse().ok()?;
        let scale = 10u64.checked_pow(places.unsigned_abs().try_into().ok()?)?;
        let (numerator, denominator) =
            if places < 0 { (numerator.checked_mul(scale)?, 1) } else { (numerator, scale) };
        (numerator <= denominator).then_some(Fraction { numerator, denominator })
    }
}

impl FromStr for Fraction {
    type Err = String;

    fn from_str(text: &str) -> Result<Fraction, String> {
        Fraction::parse(text.trim()).ok_or_else(|| {
            "give a fraction from 0 to 1, such as 0.8, or a percentage, such as 80%".into()
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Support {
    Baskets(u32),
    Share(Fraction),
}

impl Support {
    pub fn of(self, baskets: usize) -> u32 {
        match self {
            Support::Baskets(count) => count,
            Support::Share(share) => (share.of(baskets as u64) as u32).max(1),
        }
    }
}

impl FromStr for Support {
    type Err = String;

    fn from_str(text: &str) -> Result<Support, String> {
        let text = text.trim();
        let support = match text.contains(['.', '%']) || text.to_lowercase().contains("e-") {
            true => Fraction::parse(text).filter(|share| share.numerator > 0).map(Support::Share),
            false => whole_within(1..=u32::MAX.into())(text).ok().map(Support::Baskets),
        };
        support.ok_or_else(|| "give a number of baskets from 1 (990), a fraction up to 1 (0.001) or a percentage (0.1%), above zero".into())
    }
}
