//! The itemsets as the user sees them.

use super::Mining;
use super::itemsets::Itemsets;
use super::rules::{self, Rules};
use crate::Answer;
use cellsim_files::Result;
use std::io::{self, Write};

pub(super) struct Found<'a> {
    pub mining: &'a Mining,
    pub itemsets: Itemsets,
    pub rules: Option<Rules>,
}

impl Answer for Found<'_> {
    fn json(&self) -> serde_json::Value {
        let mut result = serde_json::json!({
            "baskets": self.mining.baskets.len(),
            "items": self.mining.baskets.item_count(),
            "min_support": self.mining.min_support,
            "itemsets": self.itemsets.len(),
            "support_sum": self.itemsets.support_sum(),
            "longest": self.itemsets.by_length().len(),
            "itemsets_by_length": self.itemsets.by_length(),
        });
        if !self.itemsets.candidates.is_empty() {
            result["candidates_by_length"] = self.itemsets.candidates.clone().into();
        }
        if let Some(rules) = &self.rules {
            result["rules"] = rules.count.into();
        }
        result
    }

    fn summary(&self) -> String {
        let Mining { baskets, min_support, .. } = self.mining;
        let lengths: Vec<_> = self.itemsets.by_length().iter().map(u64::to_string).collect();
        let mut text = format!(
            "{} itemsets in at least {min_support} of {} baskets",
            self.itemsets.len(),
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
        self.itemsets.write(&self.mining.baskets, file)
    }

    fn write_extras(&self) -> Result<()> {
        let (Some(output), Some(least)) = (&self.mining.rules_file, self.mining.min_confidence)
        else {
            return Ok(());
        };
        output.write(|file| rules::write(&self.itemsets, &self.mining.baskets, least, file))
    }
}
