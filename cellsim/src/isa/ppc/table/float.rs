//! Floating-point instructions. `a`, `b` and `c` are the values of fra, frb and frc.

use crate::isa::ppc::float::{Arithmetic::*, Precision::*, SIGN};
use crate::isa::ppc::integer::fields;
use crate::isa::ppc::operand::{Operand::Unsigned, names::*};
use crate::isa::ppc::row::{Class, Meaning, Row, formats::*, rows};
use rustc_apfloat::Round::TowardZero;

pub(super) static ROWS: &[&[Row]] = &[
    rows! { |r, w| (a, b, c) = floats => record_status;
        "fadd"      af(63, 21), [FT, FA, FB, FPU, FRC] Float r.calculate(w, Add, Double, [a, b, 1.0]);
        "fadds"     af(59, 21), [FT, FA, FB, FPU, FRC] Float r.calculate(w, Add, Single, [a, b, 1.0]);
        "fsub"      af(63, 20), [FT, FA, FB, FPU, FRC] Float r.calculate(w, Subtract, Double, [a, b, 1.0]);
        "fsubs"     af(59, 20), [FT, FA, FB, FPU, FRC] Float r.calculate(w, Subtract, Single, [a, b, 1.0]);
        "fmul"      af(63, 25), [FT, FA, FC, FPU, FRC] Float r.calculate(w, Multiply, Double, [a, 1.0, c]);
        "fmuls"     af(59, 25), [FT, FA, FC, FPU, FRC] Float r.calculate(w, Multiply, Single, [a, 1.0, c]);
        "fdiv"      af(63, 18), [FT, FA, FB, ALL_FPU, FPU, FRC] FloatDivide r.calculate(w, Divide, Double, [a, b, 1.0]);
        "fdivs"     af(59, 18), [FT, FA, FB, ALL_FPU, FPU, FRC] FloatDivide r.calculate(w, Divide, Single, [a, b, 1.0]);
        "fsqrt"     af(63, 22), [FT, FB, ALL_FPU, FPU, FRC] FloatRoot r.calculate(w, Root, Double, [1.0, b, 1.0]);
        "fsqrts"    af(59, 22), [FT, FB, ALL_FPU, FPU, FRC] FloatRoot r.calculate(w, Root, Single, [1.0, b, 1.0]);
        "fmadd"     af(63, 29), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, MultiplyAdd, Double, [a, b, c]);
        "fmadds"    af(59, 29), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, MultiplyAdd, Single, [a, b, c]);
        "fmsub"     af(63, 28), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, MultiplySubtract, Double, [a, b, c]);
        "fmsubs"    af(59, 28), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, MultiplySubtract, Single, [a, b, c]);
        "fnmadd"    af(63, 31), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, NegatedMultiplyAdd, Double, [a, b, c]);
        "fnmadds"   af(59, 31), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, NegatedMultiplyAdd, Single, [a, b, c]);
        "fnmsub"    af(63, 30), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, NegatedMultiplySubtract, Double, [a, b, c]);
        "fnmsubs"   af(59, 30), [FT, FA, FC, FB, FPU, FRC] Float r.calculate(w, NegatedMultiplySubtract, Single, [a, b, c]);
        "frsp"      xf(12),  [FT, FB, FPU, FRC] Float r.calculate(w, Keep, Single, [1.0, b, 1.0]);
        "fres"      af(59, 24), [FT, FB, FPU, FRC] Float r.calculate(w, Divide, Single, [1.0, b, 1.0]);
        "frsqrte"   af(63, 26), [FT, FB, FPU, FRC] Float r.estimate_root(w, b);
        "fctiw"     xf(14),  [FT, FB, FPU, FRC] Float r.convert_to_integer(w, b, 32, r.rounding());
        "fctiwz"    xf(15),  [FT, FB, FPU, FRC] Float r.convert_to_integer(w, b, 32, TowardZero);
        "fctid"     xf(814), [FT, FB, FPU, FRC] Float r.convert_to_integer(w, b, 64, r.rounding());
        "fctidz"    xf(815), [FT, FB, FPU, FRC] Float r.convert_to_integer(w, b, 64, TowardZero);
        "fcfid"     xf(846), [FT, FB, FPU, FRC] Float r.convert_from_integer(w, b.to_bits() as i64);
        "mtfsf"     xf(711), [Unsigned(17, 8), FB, FRC] Status r.set_status(b.to_bits() as u32, fields(w.field(17, 8)));
        "mtfsfi"    xf(134), [Unsigned(23, 3), Unsigned(12, 4), FRC] Status r.set_status(w.field(12, 4) * 0x1111_1111, 15 << (28 - 4 * w.bf()));
        "mtfsb0"    xf(70),  [NT, FRC] Status r.set_status(0, 1 << 31 >> w.rt());
        "mtfsb1"    xf(38),  [NT, FRC] Status r.raise(1 << 31 >> w.rt());
    },
    rows! { |r, w| (a, b, c) = floats => set_frt;
        "fmr"       xf(72),  [FT, FB, FPU, FRC] Float b.to_bits();
        "fneg"      xf(40),  [FT, FB, FPU, FRC] Float b.to_bits() ^ SIGN;
        "fabs"      xf(264), [FT, FB, FPU, FRC] Float b.to_bits() & !SIGN;
        "fnabs"     xf(136), [FT, FB, FPU, FRC] Float b.to_bits() | SIGN;
        "fsel"      af(63, 23), [FT, FA, FC, FB, FPU, FRC] Float if a >= 0.0 { c.to_bits() } else { b.to_bits() };
        // Later processors' `mffsl` differs in bits that are reserved here, so it runs as this.
        "mffs"      xf(583), [FT, FPU, FRC] Status r.fpscr.into();
    },
    rows! { |r, w| (a, b, c) = floats => nothing_more;
        "fcmpu"     xf(0),  [BF, FA, FB, FPU] Float r.compare_floats(w, a, b, false);
        "fcmpo"     xf(32), [BF, FA, FB, FPU] Float r.compare_floats(w, a, b, true);
        "mcrfs"     xf(64), [BF, Unsigned(18, 3), FPU] Status r.take_status_field(w);
    },
];
