//! LLVM's own intrinsics, which its optimiser and Clang's `__builtin` functions make.

use super::arithmetic::Typed;
use super::floats::sign_bits;
use super::{Lowered, Lowering, refuse};
use crate::code::builder::Builder;
use crate::code::forms::{low_bits, pattern};
use crate::code::{Kind, Place, Regs};
use crate::ir::{Argument, Binary, Cast, Predicate, Sign, Type, Value};
use cellsim_core::isa::Op;

/// They inform the optimiser, and do nothing.
const NOTES: &str = "lifetime assume experimental.noalias invariant prefetch va_end donothing \
    sideeffect dbg var fake";
/// Functions of `math.h`, with their names for doubles.
const MATHEMATICS: &str = "sqrt sin cos tan asin acos atan atan2 sinh cosh tanh pow exp exp2 exp10 log log2 log10 \
    floor ceil trunc rint nearbyint round lround llround lrint llrint ldexp";

fn sign_named(name: &str) -> Sign {
    if name.starts_with('s') { Sign::Signed } else { Sign::Unsigned }
}

impl Builder<'_> {
    fn apply_number(&mut self, op: Binary, a: &Typed, number: i128) -> Lowered<Typed> {
        let number = self.number(&a.ty, number);
        self.apply(op, a, &number)
    }

    fn compare_number(&mut self, predicate: Predicate, a: &Typed, number: i128) -> Lowered<Typed> {
        let number = self.number(&a.ty, number);
        self.compare(predicate, a, &number)
    }

    /// The wrapped result, whether it wrapped, and the exact result in twice the width.
    fn checked(&mut self, name: &str, a: &Typed, b: &Typed) -> Lowered<[Typed; 3]> {
        let op = match &name[1..] {
            "add" => Binary::Add,
            "sub" => Binary::Subtract,
            _ => Binary::Multiply,
        };
        let (resize, wide) = (
            Cast::Resize(sign_named(name)),
            Type::Integer((2 * a.ty.bits()).next_power_of_two().max(32)),
        );
        let (a_wide, b_wide) = (self.convert(resize, a, &wide)?, self.convert(resize, b, &wide)?);
        let exact = self.apply(op, &a_wide, &b_wide)?;
        let wrapped = self.convert(resize, &exact, &a.ty)?;
        let again = self.convert(resize, &wrapped, &wide)?;
        Ok([wrapped, self.compare(Predicate::DIFFERENT, &again, &exact)?, exact])
    }

    fn saturating(&mut self, name: &str, a: &Typed, b: &Typed) -> Lowered<Typed> {
        if name == "usub" {
            let (positive, difference) = (
                self.compare(Predicate::greater(Sign::Unsigned), a, b)?,
                self.apply(Binary::Subtract, a, b)?,
            );
            let zero = self.number(&a.ty, 0);
            return self.choose(&positive, &difference, &zero);
        }
        let [wrapped, overflows, exact] = self.checked(name, a, b)?;
        let most = if name.starts_with('s') { low_bits(a.ty.bits() - 1) as i128 } else { -1 };
        let [most, least] = [most, !most].map(|limit| self.number(&a.ty, limit));
        let positive = self.compare_number(Predicate::greater(Sign::Signed), &exact, 0)?;
        let limit = self.choose(&positive, &most, &least)?;
        self.choose(&overflows, &limit, &wrapped)
    }

    fn funnel(&mut self, leftwards: bool, [high, low, count]: [&Typed; 3]) -> Lowered<Typed> {
        let (width, right) = (high.ty.lane().bits(), Binary::ShiftRight(Sign::Unsigned));
        if high.regs == low.regs && high.lane_width() == Some(32) {
            let count = if leftwards { count.reg() } else { self.subtract(0, count.reg()) };
            return Ok(Typed::new(&high.ty, self.binary(Op::Rot, high.reg(), count)));
        }
        let count = match width.is_power_of_two() {
            true => self.apply_number(Binary::And, count, i128::from(width) - 1)?,
            false => self.apply_number(Binary::Remainder(Sign::Unsigned), count, width.into())?,
        };
        let last = self.number(&high.ty, i128::from(width) - 1);
        let rest = self.apply(Binary::Subtract, &last, &count)?;
        let [(near, towards), (far, away)] = match leftwards {
            true => [(high, Binary::ShiftLeft), (low, right)],
            false => [(low, right), (high, Binary::ShiftLeft)],
        };
        // In two steps, as a shift by the whole width means nothing.
        let (near, far) = (self.apply(towards, near, &count)?, self.apply_number(away, far, 1)?);
        let far = self.apply(away, &far, &rest)?;
        self.apply(Binary::Or, &near, &far)
    }

    /// The classes are numbered from a signalling NaN, through the negatives, to positive infinity.
    fn is_of_class(&mut self, a: &Typed, classes: u32) -> Lowered<Typed> {
        let (width, fraction) = if a.ty == Type::Float { (32, 23) } else { (64, 52) };
        let bits = Typed::new(&Type::Integer(width), a.reg());
        let magnitude = Typed::new(&bits.ty, self.magnitude(width, a.reg()));
        let infinity = (low_bits(width - 1) & !low_bits(fraction)) as i128;
        // Zero, subnormal, normal, infinite, signalling and quiet each end at one of these.
        let ends =
            [0, (1 << fraction) - 1, infinity - 1, infinity, infinity + (1 << (fraction - 1)) - 1];
        let is_positive = self.compare_number(Predicate::greater(Sign::Signed), &bits, -1)?.reg();
        let wanted = |this: &mut Self, [positive, negative]: [u32; 2]| {
            this.select(
                is_positive,
                -((classes >> positive & 1) as i32),
                -((classes >> negative & 1) as i32),
            )
        };
        let mut truth = wanted(self, [6, 5]);
        for (end, above) in ends.into_iter().zip([[7, 4], [8, 3], [9, 2], [0, 0], [1, 1]]) {
            let (is_above, then) = (
                self.compare_number(Predicate::greater(Sign::Signed), &magnitude, end)?,
                wanted(self, above),
            );
            truth = self.select(is_above.reg(), then, truth);
        }
        Ok(Typed::new(&Type::BIT, truth))
    }

    fn count_bits(&mut self, name: &str, a: &Typed) -> Lowered<Typed> {
        let width = a.ty.bits();
        let count = match name {
            "ctlz" => self.leading_zeros(width, a.reg()),
            "ctpop" => self.population(width, a.reg()),
            _ => {
                let (less, complement) =
                    (self.apply_number(Binary::Add, a, -1)?, self.not(a.reg()));
                let trailing = self.and(less.reg(), complement);
                self.population(width, trailing)
            }
        };
        self.convert(Cast::Resize(Sign::Unsigned), &Typed::new(&Type::WORD, count), &a.ty)
    }

    /// Those that only compute.
    fn computed_builtin(
        &mut self,
        words: &[&str],
        operands: &[Typed],
        ty: &Type,
    ) -> Lowered<Typed> {
        let (name, width) = (words[0], ty.lane().bits());
        let is_whole = operands.first().is_some_and(|first| first.regs.len() == 1);
        let reg = match (name, operands) {
            (
                "expect" | "launder" | "strip" | "threadlocal" | "canonicalize" | "ssa"
                | "annotation" | "ptr",
                [a, ..],
            ) => return Ok(a.clone()),
            ("smax" | "umax" | "smin" | "umin", [a, b]) => {
                let greater = self.compare(Predicate::greater(sign_named(name)), a, b)?;
                return if name.ends_with("max") {
                    self.choose(&greater, a, b)
                } else {
                    self.choose(&greater, b, a)
                };
            }
            ("abs", [a, _]) => {
                let zero = self.number(ty, 0);
                let (positive, negated) = (
                    self.compare(Predicate::greater(Sign::Signed), a, &zero)?,
                    self.apply(Binary::Subtract, &zero, a)?,
                );
                return self.choose(&positive, a, &negated);
            }
            ("scmp" | "ucmp", [a, b]) => {
                let [above, below] = [(a, b), (b, a)].map(|(a, b)| {
                    let truth = self.compare(Predicate::greater(sign_named(name)), a, b)?;
                    self.convert(Cast::Resize(Sign::Signed), &truth, ty)
                });
                return self.apply(Binary::Subtract, &below?, &above?);
            }
            ("fshl" | "fshr", [high, low, count]) => {
                return self.funnel(name == "fshl", [high, low, count]);
            }
            ("ptrmask", [a, b]) => return self.apply(Binary::And, a, b),
            ("fabs", [a]) if is_whole => self.magnitude(width, a.reg()),
            ("copysign", [a, b]) if is_whole => self.select(sign_bits(width), b.reg(), a.reg()),
            ("fma" | "fmuladd", [a, b, c]) if is_whole => {
                self.multiply_add(width, [a.reg(), b.reg(), c.reg()])
            }
            ("minnum" | "maxnum" | "minimum" | "maximum", [a, b]) if width == 32 => {
                let greater = self.compare(Predicate::greater(Sign::Signed), a, b)?;
                return if name.starts_with("max") {
                    self.choose(&greater, a, b)
                } else {
                    self.choose(&greater, b, a)
                };
            }
            _ if matches!(ty, Type::Vector(..)) => {
                let operands: Vec<_> = operands.iter().collect();
                return self.by_lanes(ty, &operands, |this, lanes| {
                    this.computed_builtin(words, lanes, ty.lane())
                });
            }
            ("sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul", [a, b]) if !a.is_vector() => {
                if words[1] == "sat" {
                    return self.saturating(name, a, b);
                }
                let [wrapped, overflows, _] = self.checked(name, a, b)?;
                return Ok(Typed {
                    ty: ty.clone(),
                    regs: wrapped.regs.into_iter().chain(overflows.regs).collect(),
                });
            }
            ("ctlz" | "cttz" | "ctpop", [a, ..]) if is_whole => return self.count_bits(name, a),
            ("bswap", [a]) if is_whole => self.reverse_bytes(width, a.reg()),
            ("bitreverse", [a]) if is_whole => self.reverse_bits(width, a.reg())?[0],
            ("is", [a, classes]) if words[1] == "fpclass" => {
                let classes = self.constant_of(classes.reg()).unwrap_or(0);
                return self.is_of_class(a, classes as u32);
            }
            ("is", _) => self.reg(0),
            ("objectsize", [_, least, ..]) => {
                let unknown = self.not(least.reg());
                return self.convert(
                    Cast::Resize(Sign::Signed),
                    &Typed::new(&Type::BIT, unknown),
                    ty,
                );
            }
            (_, [first, ..])
                if first.ty.is_floating()
                    && matches!(ty, Type::Float | Type::Double | Type::Integer(_)) =>
            {
                let is_single = first.ty == Type::Float;
                let routine = match name {
                    "powi" => format!("__powi{}f2", if is_single { 's' } else { 'd' }),
                    "minnum" | "maxnum" => format!("f{}", &name[..3]),
                    _ if MATHEMATICS.split(' ').any(|known| known == name) => {
                        format!("{name}{}", if is_single { "f" } else { "" })
                    }
                    _ => return refuse(format!("the built-in function `{name}`")),
                };
                self.call_library(&routine, &operands.iter().map(Typed::reg).collect::<Vec<_>>())
            }
            _ => return refuse(format!("the built-in function `{}`", words.join("."))),
        };
        Ok(Typed::new(ty, reg))
    }
}

impl Lowering<'_> {
    fn block_operation(
        &mut self,
        name: &str,
        [to, from, bytes]: [&Argument; 3],
        volatile: bool,
    ) -> Lowered<()> {
        let [to_align, from_align] =
            [to, from].map(|pointer| pointer.attributes.align.unwrap_or(1));
        let is_aligned = to_align >= 16 && (name == "memset" || from_align >= 16);
        let most = self.unit.tuning.inline_block_bytes * if is_aligned { 4 } else { 1 };
        let Some(bytes) = bytes.operand.number().filter(|bytes| (0..=most.into()).contains(bytes))
        else {
            let arguments =
                [to, from, bytes].map(|argument| self.word(&argument.operand, Sign::Unsigned));
            self.code.call_library(name, &arguments.into_iter().collect::<Lowered<Vec<_>>>()?);
            return Ok(());
        };
        let regs = if name == "memset" {
            let byte = self.operand(&from.operand)?.reg();
            Regs::from_elem(self.code.permute(byte, pattern(|_| 3)), (bytes as usize).div_ceil(16))
        } else {
            let at = self.location(&from.operand, from_align, volatile)?;
            self.code.read_block(bytes as u32, at)
        };
        let at = self.location(&to.operand, to_align, volatile)?;
        self.code.write_block(regs, bytes as u32, at);
        Ok(())
    }

    fn names_stack_pointer(&self, register: &Argument) -> bool {
        let Value::Metadata(Some(id)) = register.operand.value else { return false };
        let name = self.unit.module.metadata.node(id).and_then(|node| node.text(""));
        matches!(name, Some("1" | "r1" | "sp"))
    }

    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Argument],
        ty: &Type,
    ) -> Lowered<Regs> {
        let words: Vec<_> = name.split('.').collect();
        let is_named = |note: &str| words.starts_with(&note.split('.').collect::<Vec<_>>());
        match (words[0], arguments) {
            _ if NOTES.split(' ').any(is_named) => {
                return Ok(Regs::from_elem(self.code.reg(0), super::vectors::register_count(ty)));
            }
            (first @ ("memcpy" | "memmove" | "memset"), [to, from, bytes, volatile]) => {
                self.block_operation(
                    first,
                    [to, from, bytes],
                    volatile.operand.number() == Some(1),
                )?;
            }
            ("va_start", [list]) => self.start_variable_arguments(&list.operand)?,
            ("va_copy", [to, from]) => {
                let (from, to) = (
                    self.location(&from.operand, 16, false)?,
                    self.location(&to.operand, 16, false)?,
                );
                let list = self.code.read_block(32, from);
                self.code.write_block(list, 32, to);
            }
            ("stacksave", []) => return Ok(self.code.effect(Kind::ReadStack, 1, &[], 0)),
            ("read_register", [register]) => {
                if !self.names_stack_pointer(register) || *ty != Type::WORD {
                    return refuse("a global register variable, other than a word in $1,");
                }
                return Ok(self.code.effect(Kind::ReadStack, 1, &[], 0));
            }
            ("stackrestore", [saved]) => {
                let saved = self.operand(&saved.operand)?.reg();
                let now = self.code.effect(Kind::ReadStack, 1, &[], 0)[0];
                let distance = self.code.subtract(saved, now);
                self.move_stack(distance);
            }
            ("frameaddress", [level]) if level.operand.number() == Some(0) => {
                return Ok(Regs::from_elem(self.code.address(Place::Incoming, 0), 1));
            }
            ("trap" | "debugtrap" | "ubsantrap", _) => {
                let zero = self.code.reg(0);
                self.code.effect(Kind::Machine(Op::Heqi), 0, &[zero], 0);
            }
            _ => {
                let operands = arguments
                    .iter()
                    .map(|argument| self.operand(&argument.operand))
                    .collect::<Lowered<Vec<_>>>()?;
                return Ok(self.code.computed_builtin(&words, &operands, ty)?.regs);
            }
        }
        Ok(Regs::new())
    }
}
