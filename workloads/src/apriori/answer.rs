//! The itemsets as the user sees them.

use super::itemsets::{Census, Itemsets};
use super::rules::{self, Rules};
use super::{Mining, eclat};
use crate::Answer;
use cellsim_files::Result;
use std::io::{self, Write};

pub(super) struct Found<'a> {
    pub mining: &'a Mining,
    pub census: Census,
    /// `None` if they were only counted. Writing them then mines again, on this many threads.
    pub itemsets: Option<Itemsets>,
    pub threads: usize,
    pub rules: Option<Rules>,
}

impl Answer for Found<'_> {
    fn json(&self) -> serde_json::Value {
        let mut result = serde_json::json!({
            "baskets": self.mining.baskets.len(),
            "items": self.mining.baskets.item_count(),
            "min_support": self.mining.min_support,
            "itemsets": self.census.by_length.iter().sum::<u64>(),
            "support_sum": self.census.support_sum,
            "longest": self.census.by_length.len(),
            "itemsets_by_length": self.census.by_length,
        });
        if let Some(itemsets) = self.itemsets.as_ref().filter(|own| !own.candidates.is_empty()) {
            result["candidates_by_length"] = itemsets.candidates.clone().into();
        }
        if let Some(rules) = &self.rules {
            result["rules"] = rules.count.into();
        }
        result
    }

    fn summary(&self) -> String {
        let Mining { baskets, min_support, .. } = self.mining;
        let lengths: Vec<_> = self.census.by_length.iter().map(u64::to_string).collect();
        let mut text = format!(
            "{} itemsets in at least {min_support} of {} baskets",
            self.census.by_length.iter().sum::<u64>(),
            baskets.len()
        );
        if !lengths.is_empty() {
            text += &format!(" (by length: {})", lengths.join(", "));
        }
        if let Some(rules) = &self.rules {
            text += &format!(
                "\n{} rules{}",
                rules.count,
                if rules.count > 0 { "; the most confident:" } else { "" }
            );
            rules
                .best
                .iter()
                .for_each(|rule| text += &format!("\n  {}", rule.describe(baskets, ", ")));
        }
        text
    }

    fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        let Mining { baskets, min_support, .. } = self.mining;
        match &self.itemsets {
            Some(itemsets) => itemsets.write(baskets, file),
            None => eclat::mine(baskets, *min_support, self.threads)
                .map_err(io::Error::other)?
                .write(baskets, file),
        }
    }

    fn write_extras(&self) -> Result<()> {
        let (Some(output), Some(least), Some(itemsets)) =
            (&self.mining.rules_file, self.mining.min_confidence, &self.itemsets)
        else {
            return Ok(());
        };
        output.write(|file| rules::write(itemsets, &self.mining.baskets, least, file))
    }
}
