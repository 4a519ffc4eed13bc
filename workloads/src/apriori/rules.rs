//! Association rules, derived on the host from the frequent itemsets.

use super::baskets::Baskets;
use super::itemsets::Itemsets;
use super::threshold::Fraction;
use cellsim_files::{Error, Result};
use rustc_hash::FxHashMap;
use std::io::{self, Write};

const MAX_RULES: u64 = 50_000_000;
/// How many rules the summary shows.
const SHOWN: usize = 5;

/// `items` without `consequent` implies `consequent`, a mask over `items`.
pub(super) struct Rule<I = Vec<u32>> {
    items: I,
    consequent: u32,
    support: u32,
    antecedent_support: u32,
}

fn members(items: &[u32], mask: u32) -> impl Iterator<Item = u32> {
    items.iter().enumerate().filter(move |(index, _)| mask >> index & 1 == 1).map(|(_, item)| *item)
}

impl<I: AsRef<[u32]>> Rule<I> {
    fn confidence(&self) -> f64 {
        f64::from(self.support) / f64::from(self.antecedent_support)
    }

    pub fn describe(&self, baskets: &Baskets, separator: &str) -> String {
        let side = |mask| {
            baskets.spell(&members(self.items.as_ref(), mask).collect::<Vec<_>>(), separator)
        };
        format!(
            "{} => {} ({}, {:.4})",
            side(!self.consequent),
            side(self.consequent),
            self.support,
            self.confidence()
        )
    }
}

/// Visits every rule. Moving an item to the consequent cannot raise the confidence, so a
/// consequent grows only while its rule holds.
fn each_rule<E>(
    itemsets: &Itemsets,
    least: Fraction,
    mut visit: impl FnMut(Rule<&[u32]>) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let supports: FxHashMap<&[u32], u32> = itemsets.iter().collect();
    let (mut open, mut antecedent) = (Vec::new(), Vec::new());
    for (items, support) in itemsets.iter() {
        open.push(0u32);
        while let Some(smaller) = open.pop() {
            for consequent in
                (32 - smaller.leading_zeros()..items.len() as u32).map(|index| smaller | 1 << index)
            {
                antecedent.clear();
                antecedent.extend(members(items, !consequent));
                let Some(&antecedent_support) = supports.get(&antecedent[..]) else { continue };
                if u64::from(support) >= least.of(antecedent_support.into()) {
                    visit(Rule { items, consequent, support, antecedent_support })?;
                    open.push(consequent);
                }
            }
        }
    }
    Ok(())
}

pub(super) struct Rules {
    pub count: u64,
    pub best: Vec<Rule>,
}

impl Rules {
    pub fn summarise(itemsets: &Itemsets, baskets: &Baskets, least: Fraction) -> Result<Rules> {
        let mut rules = Rules { count: 0, best: Vec::new() };
        each_rule(&itemsets.in_label_order(baskets), least, |rule| {
            let place = rules.best.partition_point(|best| {
                (best.confidence(), best.support) >= (rule.confidence(), rule.support)
            });
            if place < SHOWN {
                let Rule { items, consequent, support, antecedent_support } = rule;
                rules.best.insert(
                    place,
                    Rule { items: items.to_vec(), consequent, support, antecedent_support },
                );
                rules.best.truncate(SHOWN);
            }
            rules.count += 1;
            match rules.count > MAX_RULES {
                true => Err(Error::input(format!(
                    "there are more than {MAX_RULES} rules; raise --min-confidence or --min-support"
                ))),
                false => Ok(()),
            }
        })?;
        Ok(rules)
    }
}

pub(super) fn write(
    itemsets: &Itemsets,
    baskets: &Baskets,
    least: Fraction,
    file: &mut dyn Write,
) -> io::Result<()> {
    let separator = baskets.separator();
    each_rule(&itemsets.in_label_order(baskets), least, |rule| {
        writeln!(file, "{}", rule.describe(baskets, separator))
    })
}
