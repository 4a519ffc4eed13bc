//! Branches, traps, hints, and the condition and special registers.

use crate::isa::ppc::integer::{fields, insert, signed_word, traps};
use crate::isa::ppc::operand::{Word, names::*};
use crate::isa::ppc::registers::Registers;
use crate::isa::ppc::row::Meaning::{Branch, Special, TrapIf};
use crate::isa::ppc::row::{Class, Meaning, Row, Special::*, Target::*, formats::*, rows};

const XER_BITS: u32 = 0xe000_007f;

impl Registers {
    fn two_conditions(&self, w: Word) -> (bool, bool) {
        (self.condition(w.ra()), self.condition(w.rb()))
    }

    fn set_fields(&mut self, w: Word, value: u64) {
        self.cr = insert(self.cr.into(), value, fields(w.field(12, 8)).into()) as u32;
    }
}

pub(super) static ROWS: &[&[Row]] = &[
    rows! {
        "b"       d(18),   [LI, LK, AA] Branch Branch(Far);
        "bc"      d(16),   [NT, NA, BD, LK, AA] Branch Branch(Near);
        "bclr"    xl(16),  [NT, NA, LK] Branch Branch(Link);
        "bcctr"   xl(528), [NT, NA, CTR, LK] Branch Branch(Count);
        "sc"      d(17).with(1, 1, 1), [] Integer Special(SystemCall);
        "twi"     d(3),  [NT, RA, SI] Integer TrapIf(|r, w| traps(w, signed_word(r.gpr[w.ra()]), w.signed() as i64));
        "tdi"     d(2),  [NT, RA, SI] Integer TrapIf(|r, w| traps(w, r.gpr[w.ra()] as i64, w.signed() as i64));
        "tw"      x(4),  [NT, RA, RB] Integer TrapIf(|r, w| traps(w, signed_word(r.gpr[w.ra()]), signed_word(r.gpr[w.rb()])));
        "td"      x(68), [NT, RA, RB] Integer TrapIf(|r, w| traps(w, r.gpr[w.ra()] as i64, r.gpr[w.rb()] as i64));
        "mftb"    spr(371, 268), [RT] TimeBase Special(TimeBase(0));
        "mftbu"   spr(371, 269), [RT] TimeBase Special(TimeBase(32));
        "mftb"    spr(339, 268), [RT] TimeBase Special(TimeBase(0));
        "mftbu"   spr(339, 269), [RT] TimeBase Special(TimeBase(32));
        "mfpvr"   spr(339, 287), [RT] Microcode Special(Version);
        "cctpl"   or_hint(1),  [] Integer Special(Priority(true));
        "cctpm"   or_hint(2),  [] Integer Special(Priority(false));
        "db8cyc"  or_hint(28), [] Integer Special(Delay(8));
        "db10cyc" or_hint(29), [] Integer Special(Delay(10));
        "db12cyc" or_hint(30), [] Integer Special(Delay(12));
        "db16cyc" or_hint(31), [] Integer Special(Delay(16));
    },
    rows! { |r, w| (a, b) = two_conditions => set_condition;
        "crand"  xl(257), [BT, BA, BB] Condition a & b;
        "crandc" xl(129), [BT, BA, BB] Condition a & !b;
        "cror"   xl(449), [BT, BA, BB] Condition a | b;
        "crorc"  xl(417), [BT, BA, BB] Condition a | !b;
        "crxor"  xl(193), [BT, BA, BB] Condition a ^ b;
        "crnand" xl(225), [BT, BA, BB] Condition !(a & b);
        "crnor"  xl(33),  [BT, BA, BB] Condition !(a | b);
        "creqv"  xl(289), [BT, BA, BB] Condition a == b;
    },
    rows! { |r, w| (a, b, s) = integers => set_rt;
        "mfcr"     x(19).with(20, 1, 0), [RT] Microcode r.cr.into();
        "mfocrf"   x(19).with(20, 1, 1), [RT, FXM] Integer (r.cr & fields(w.field(12, 8))).into();
        "mfxer"    spr(339, 1),   [RT, CA] Integer r.xer.into();
        "mflr"     spr(339, 8),   [RT, LR] Integer r.lr;
        "mfctr"    spr(339, 9),   [RT, CTR] Integer r.ctr;
        "mfvrsave" spr(339, 256), [RT] Integer r.vrsave.into();
    },
    rows! { |r, w| (a, b, s) = integers => nothing_more;
        "nop"      d(24).with(0, 26, 0), [] Integer ();
        // Only the system may raise a thread's priority.
        "cctph"    or_hint(3), [] Integer ();
        "mcrf"     xl(0),  [BF, BFA] Condition r.set_field(w.bf(), r.cr >> (28 - 4 * w.field(18, 3)) & 15);
        "mcrxr"    x(512), [BF, CA, TO_CA] Microcode { r.set_field(w.bf(), r.xer >> 28); r.xer &= 0x0fff_ffff };
        "mtcrf"    x(144).with(20, 1, 0), [FXM, RS] Microcode r.set_fields(w, s);
        "mtocrf"   x(144).with(20, 1, 1), [FXM, RS] Integer r.set_fields(w, s);
        "mtxer"    spr(467, 1),   [RS, TO_CA] Microcode r.xer = s as u32 & XER_BITS;
        "mtlr"     spr(467, 8),   [RS, TO_LR] Integer r.lr = s;
        "mtctr"    spr(467, 9),   [RS, TO_CTR] Integer r.ctr = s;
        "mtvrsave" spr(467, 256), [RS] Integer r.vrsave = s as u32;
        // Memory is never seen out of order, so a barrier only takes time.
        "lwsync"   x(598).with(21, 2, 1), [] Barrier ();
        "sync"     x(598),  [] Barrier ();
        "eieio"    x(854),  [] Memory ();
        "isync"    xl(150), [] Microcode ();
    },
    rows! {
        "mfspr"   x(339), [RT, SPR] Integer Special(Privileged);
        "mtspr"   x(467), [SPR, RS] Integer Special(Privileged);
        "mfmsr"   x(83),  [RT] Integer Special(Privileged);
        "mtmsr"   x(146), [RS] Integer Special(Privileged);
        "mtmsrd"  x(178), [RS] Integer Special(Privileged);
        "rfid"    xl(18), [] Integer Special(Privileged);
        "hrfid"   xl(274), [] Integer Special(Privileged);
        "tlbie"   x(306), [RB] Integer Special(Privileged);
        "tlbiel"  x(274), [RB] Integer Special(Privileged);
        "tlbsync" x(566), [] Integer Special(Privileged);
        "slbie"   x(434), [RB] Integer Special(Privileged);
        "slbia"   x(498), [] Integer Special(Privileged);
        "slbmte"  x(402), [RS, RB] Integer Special(Privileged);
    },
];
