//! Sizes that depend on what comes later, as in `.uleb128 end - start`.
//!
//! A pass takes each from the pass before, and the last pass is the one whose guesses all held.

use super::expression::{Expression, Scope, Unknown, Value};
use super::source::{Checked, Problem, Statement};
use super::{Assembler, AssemblerOptions, Goal, MAX_STATEMENTS};
use cellsim_files::Text;
use std::collections::BTreeMap;
use std::ops::Range;

const MAX_PASSES: usize = 32;
/// From this pass on no encoded number gets shorter, as it may otherwise go to and fro for ever.
const GROWING_PASS: usize = 4;

/// What is wanted of an expression.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    /// Its value, which is a number.
    Number,
    /// Its offset in this section.
    Offset(Option<usize>),
    /// A function of its number.
    Size(fn(i64) -> i64),
}

struct Guess {
    expression: Expression,
    measure: Measure,
    taken: i64,
    statement: Statement,
    span: Range<usize>,
    order: usize,
}

#[derive(Default)]
pub(super) struct Guesses {
    made: Vec<Guess>,
    /// What the pass before found for each.
    earlier: Vec<i64>,
    /// Where it found each subsection to start, by section and number.
    pub subsection_starts: BTreeMap<(usize, i64), usize>,
}

impl Assembler {
    /// Reads a source as often as it takes for its sizes to settle.
    pub(super) fn settled(text: &Text, options: &AssemblerOptions, goal: Goal) -> Assembler {
        let (mut guesses, mut passes) = (Guesses::default(), 0);
        loop {
            let mut assembler = Assembler::new(options, goal, guesses);
            assembler.read_file(text);
            assembler.close_conditions(0);
            assembler.name_sections();
            passes += 1;
            let Some(better) = assembler.better_guesses(passes >= GROWING_PASS) else {
                return assembler;
            };
            if passes == MAX_PASSES || passes * assembler.statements > 2 * MAX_STATEMENTS {
                let changed = assembler.guesses.made.iter().zip(&better.earlier);
                let mut changed = changed.filter(|(guess, found)| guess.taken != **found);
                let message = format!(
                    "the sizes that depend on later labels have not settled within the limit of \
                     {passes} passes; give this one as a number"
                );
                match changed.next().map(|(guess, _)| (guess.statement.clone(), guess.span.clone()))
                {
                    Some((statement, span)) => {
                        assembler.complain(&statement, Err(Problem { span, message }))
                    }
                    None => assembler.report_line(text, 1, &message),
                }
                assembler.stopped = true;
                return assembler;
            }
            guesses = better;
        }
    }

    fn measure(&self, expression: &Expression, measure: Measure) -> Result<i64, Unknown> {
        match (measure, expression.evaluate(&self.symbols)?) {
            (Measure::Offset(own), Value { number, section }) if section == own => Ok(number),
            (Measure::Offset(_), Value { section: Some(_), .. }) => {
                Err(Unknown::Invalid("this place is in another section"))
            }
            (Measure::Size(size), value) => self.symbols.address(value).map(size),
            (_, value) => self.symbols.address(value),
        }
    }

    /// A measure of an expression, or a guess at it if it names a later symbol.
    pub(super) fn foresee(
        &mut self,
        statement: &Statement,
        text: &str,
        expression: &Expression,
        measure: Measure,
    ) -> Checked<i64> {
        match self.measure(expression, measure) {
            Ok(value) => Ok(value),
            Err(Unknown::Symbol(_)) => {
                let first = match measure {
                    Measure::Number => 0,
                    Measure::Offset(_) => self.sections.here().number,
                    Measure::Size(size) => size(0),
                };
                let taken =
                    self.guesses.earlier.get(self.guesses.made.len()).copied().unwrap_or(first);
                self.text_bytes += expression.weight() + size_of::<Guess>();
                self.guesses.made.push(Guess {
                    expression: expression.clone(),
                    measure,
                    taken,
                    statement: statement.clone(),
                    span: statement.span_of(text),
                    order: self.statements,
                });
                Ok(taken)
            }
            Err(unknown) => statement.refuse(text, self.symbols.explain(&unknown, "")),
        }
    }

    /// The guesses for another pass, unless all of this one's held.
    fn better_guesses(&mut self, only_grows: bool) -> Option<Guesses> {
        let (made, mut earlier) = (std::mem::take(&mut self.guesses.made), Vec::new());
        for guess in &made {
            if self.stopped {
                return None;
            }
            let found = self.measure(&guess.expression, guess.measure).unwrap_or_else(|unknown| {
                let problem = Problem {
                    span: guess.span.clone(),
                    message: self.symbols.explain(&unknown, ""),
                };
                self.report(true, guess.order, &guess.statement, problem);
                guess.taken
            });
            let keeps_size = only_grows && matches!(guess.measure, Measure::Size(_));
            earlier.push(if keeps_size { found.max(guess.taken) } else { found });
        }
        let subsection_starts = self.sections.subsection_starts();
        let held = subsection_starts == self.guesses.subsection_starts
            && made.iter().map(|guess| guess.taken).eq(earlier.iter().copied());
        self.guesses.made = made;
        (!held && !self.stopped).then_some(Guesses { made: Vec::new(), earlier, subsection_starts })
    }
}
