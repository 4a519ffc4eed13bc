//! Integer instructions. `a`, `b` and `s` are the values of ra, rb and rs.

use crate::isa::ppc::integer::*;
use crate::isa::ppc::operand::names::*;
use crate::isa::ppc::row::{Class, Meaning, Row, formats::*, rows};

pub(super) static ROWS: &[&[Row]] = &[
    rows! { |r, w| (a, b, s) = integers => set_rt;
        "li"     d(14).with(16, 5, 0), [RT, SI] Integer w.signed();
        "lis"    d(15).with(16, 5, 0), [RT, SI] Integer w.signed() << 16;
        "addi"   d(14), [RT, RA, SI] Integer a.wrapping_add(w.signed());
        "addis"  d(15), [RT, RA, SI] Integer a.wrapping_add(w.signed() << 16);
        "addic"  d(12), [RT, RA, SI, TO_CA] Integer r.carry_out(w, a, w.signed(), 0);
        "addic." d(13), [RT, RA, SI, TO_CR0] Microcode { let sum = r.carry_out(w, a, w.signed(), 0); r.record(w, sum) };
        "subfic" d(8),  [RT, RA, SI, TO_CA] Integer r.carry_out(w, !a, w.signed(), 1);
        "mulli"  d(7),  [RT, RA, SI] Multiply a.wrapping_mul(w.signed());
    },
    rows! { |r, w| (a, b, s) = integers => set_rt_and_record;
        "add"    xo(266), [RT, RA, RB, OE, RC] Integer r.sum(w, a, b, 0);
        "subf"   xo(40),  [RT, RA, RB, OE, RC] Integer r.sum(w, !a, b, 1);
        "neg"    xo(104), [RT, RA, OE, RC] Integer r.sum(w, !a, 0, 1);
        "addc"   xo(10),  [RT, RA, RB, TO_CA, OE, RC] Integer r.carrying(w, a, b, 0);
        "subfc"  xo(8),   [RT, RA, RB, TO_CA, OE, RC] Integer r.carrying(w, !a, b, 1);
        "adde"   xo(138), [RT, RA, RB, CA, TO_CA, OE, RC] Integer r.carrying(w, a, b, r.carry());
        "subfe"  xo(136), [RT, RA, RB, CA, TO_CA, OE, RC] Integer r.carrying(w, !a, b, r.carry());
        "addme"  xo(234), [RT, RA, CA, TO_CA, OE, RC] Integer r.carrying(w, a, !0, r.carry());
        "subfme" xo(232), [RT, RA, CA, TO_CA, OE, RC] Integer r.carrying(w, !a, !0, r.carry());
        "addze"  xo(202), [RT, RA, CA, TO_CA, OE, RC] Integer r.carrying(w, a, 0, r.carry());
        "subfze" xo(200), [RT, RA, CA, TO_CA, OE, RC] Integer r.carrying(w, !a, 0, r.carry());
        "mullw"  xo(235), [RT, RA, RB, OE, RC] Multiply r.checked(w, (signed_word(a) * signed_word(b), (a as i32).overflowing_mul(b as i32).1));
        "mulhw"  xo(75),  [RT, RA, RB, RC] Multiply (signed_word(a) * signed_word(b)) as u64 >> 32;
        "mulhwu" xo(11),  [RT, RA, RB, RC] Multiply (low_word(a) * low_word(b)) >> 32;
        "mulld"  xo(233), [RT, RA, RB, OE, RC] LongMultiply r.checked(w, (a as i64).overflowing_mul(b as i64));
        "mulhd"  xo(73),  [RT, RA, RB, RC] LongMultiply ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64;
        "mulhdu" xo(9),   [RT, RA, RB, RC] LongMultiply ((u128::from(a) * u128::from(b)) >> 64) as u64;
        "divw"   xo(491), [RT, RA, RB, OE, RC] Divide r.quotient(w, (a as i32).checked_div(b as i32).map(|q| low_word(q as u64)));
        "divwu"  xo(459), [RT, RA, RB, OE, RC] Divide r.quotient(w, low_word(a).checked_div(low_word(b)));
        "divd"   xo(489), [RT, RA, RB, OE, RC] LongDivide r.quotient(w, (a as i64).checked_div(b as i64).map(|q| q as u64));
        "divdu"  xo(457), [RT, RA, RB, OE, RC] LongDivide r.quotient(w, a.checked_div(b));
    },
    rows! { |r, w| (a, b, s) = integers => set_ra;
        "ori"    d(24), [TO_RA, RS, UI] Integer s | w.unsigned();
        "oris"   d(25), [TO_RA, RS, UI] Integer s | w.unsigned() << 16;
        "xori"   d(26), [TO_RA, RS, UI] Integer s ^ w.unsigned();
        "xoris"  d(27), [TO_RA, RS, UI] Integer s ^ w.unsigned() << 16;
        "andi."  d(28), [TO_RA, RS, UI, TO_CR0] Microcode r.record(w, s & w.unsigned());
        "andis." d(29), [TO_RA, RS, UI, TO_CR0] Microcode r.record(w, s & w.unsigned() << 16);
    },
    rows! { |r, w| (a, b, s) = integers => set_ra_and_record;
        "and"    x(28),  [TO_RA, RS, RB, RC] Integer s & b;
        "andc"   x(60),  [TO_RA, RS, RB, RC] Integer s & !b;
        "or"     x(444), [TO_RA, RS, RB, RC] Integer s | b;
        "orc"    x(412), [TO_RA, RS, RB, RC] Integer s | !b;
        "xor"    x(316), [TO_RA, RS, RB, RC] Integer s ^ b;
        "nand"   x(476), [TO_RA, RS, RB, RC] Integer !(s & b);
        "nor"    x(124), [TO_RA, RS, RB, RC] Integer !(s | b);
        "eqv"    x(284), [TO_RA, RS, RB, RC] Integer !(s ^ b);
        "extsb"  x(954), [TO_RA, RS, RC] Integer s as i8 as u64;
        "extsh"  x(922), [TO_RA, RS, RC] Integer s as i16 as u64;
        "extsw"  x(986), [TO_RA, RS, RC] Integer s as i32 as u64;
        "cntlzw" x(26),  [TO_RA, RS, RC] Integer (s as u32).leading_zeros().into();
        "cntlzd" x(58),  [TO_RA, RS, RC] Integer s.leading_zeros().into();
        "rlwinm" d(21),  [TO_RA, RS, NB, NC, ME, RC] Integer rotate_word(s, w.field(11, 5)) & word_mask(w);
        "rlwimi" d(20),  [INTO_RA, RS, NB, NC, ME, RC] Integer insert(a, rotate_word(s, w.field(11, 5)), word_mask(w));
        "rlwnm"  d(23),  [TO_RA, RS, RB, NC, ME, RC] Microcode rotate_word(s, b as u32) & word_mask(w);
        "rldicl" md(0),  [TO_RA, RS, SH6, MB6, RC] Integer s.rotate_left(w.long_shift()) & mask(w.long_edge(), 63);
        "rldicr" md(1),  [TO_RA, RS, SH6, MB6, RC] Integer s.rotate_left(w.long_shift()) & mask(0, w.long_edge());
        "rldic"  md(2),  [TO_RA, RS, SH6, MB6, RC] Integer s.rotate_left(w.long_shift()) & mask(w.long_edge(), 63 - w.long_shift());
        "rldimi" md(3),  [INTO_RA, RS, SH6, MB6, RC] Integer insert(a, s.rotate_left(w.long_shift()), mask(w.long_edge(), 63 - w.long_shift()));
        "rldcl"  md(4).with(1, 1, 0), [TO_RA, RS, RB, MB6, RC] Microcode s.rotate_left(b as u32) & mask(w.long_edge(), 63);
        "rldcr"  md(4).with(1, 1, 1), [TO_RA, RS, RB, MB6, RC] Microcode s.rotate_left(b as u32) & mask(0, w.long_edge());
        "slw"    x(24),  [TO_RA, RS, RB, RC] Microcode low_word(s << (b & 63));
        "srw"    x(536), [TO_RA, RS, RB, RC] Microcode low_word(s) >> (b & 63);
        "sld"    x(27),  [TO_RA, RS, RB, RC] Microcode s.unbounded_shl(b as u32 & 127);
        "srd"    x(539), [TO_RA, RS, RB, RC] Microcode s.unbounded_shr(b as u32 & 127);
        "sraw"   x(792), [TO_RA, RS, RB, TO_CA, RC] Microcode r.shift_signed(signed_word(s), b as u32 & 63);
        "srad"   x(794), [TO_RA, RS, RB, TO_CA, RC] Microcode r.shift_signed(s as i64, b as u32 & 127);
        "srawi"  x(824), [TO_RA, RS, NB, TO_CA, RC] Integer r.shift_signed(signed_word(s), w.field(11, 5));
        "sradi"  d(31).with(2, 9, 413), [TO_RA, RS, SH6, TO_CA, RC] Integer r.shift_signed(s as i64, w.long_shift());
    },
    rows! { |r, w| (a, b, s) = integers => nothing_more;
        "cmpwi"  d(11).with(21, 1, 0), [BF, RA, SI] Integer r.compare(w.bf(), a as i32, w.signed() as i32);
        "cmpdi"  d(11).with(21, 1, 1), [BF, RA, SI] Integer r.compare(w.bf(), a as i64, w.signed() as i64);
        "cmplwi" d(10).with(21, 1, 0), [BF, RA, UI] Integer r.compare(w.bf(), low_word(a), w.unsigned());
        "cmpldi" d(10).with(21, 1, 1), [BF, RA, UI] Integer r.compare(w.bf(), a, w.unsigned());
        "cmpw"   x(0).with(21, 1, 0),  [BF, RA, RB] Integer r.compare(w.bf(), a as i32, b as i32);
        "cmpd"   x(0).with(21, 1, 1),  [BF, RA, RB] Integer r.compare(w.bf(), a as i64, b as i64);
        "cmplw"  x(32).with(21, 1, 0), [BF, RA, RB] Integer r.compare(w.bf(), a as u32, b as u32);
        "cmpld"  x(32).with(21, 1, 1), [BF, RA, RB] Integer r.compare(w.bf(), a, b);
    },
];
