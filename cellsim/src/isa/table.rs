//! The instruction table: the encoding, latency class and meaning of every SPU instruction.
//!
//! The interpreter, the Rust intrinsics, the assembler and the timing model all read these rows.

use super::double::{self, Arithmetic};
use super::form::Form;
use super::single;
use super::{Class, Fpscr, Quad};

/// What a computing instruction does.
pub trait Meaning {
    const OP: Op;
    fn apply(a: Quad, b: Quad, c: Quad, immediate: i32, fpscr: &Fpscr) -> Quad;
}

/// Code that is specialised for each computing instruction.
pub(crate) trait Visitor {
    type Output;

    fn visit<M: Meaning>(self) -> Self::Output;
}

pub(super) struct Info {
    pub op: Op,
    mnemonic: &'static str,
    pub form: Form,
    pub opcode: u16,
    class: Class,
}

impl Op {
    /// Every instruction.
    pub fn all() -> impl Iterator<Item = Op> {
        TABLE.iter().map(|info| info.op)
    }

    #[inline(always)]
    pub(super) const fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    /// The name in GNU assembly.
    pub const fn mnemonic(self) -> &'static str {
        self.info().mnemonic
    }

    /// The latency class.
    #[inline(always)]
    pub const fn class(self) -> Class {
        self.info().class
    }

    /// What a computing instruction makes of ra, rb, and rc or the old rt, in the default
    /// rounding mode. `None` for loads, stores, branches and the other control instructions.
    pub fn evaluate(self, sources: [Quad; 3], immediate: i32) -> Option<Quad> {
        struct Apply([Quad; 3], i32);

        impl Visitor for Apply {
            type Output = Quad;

            fn visit<M: Meaning>(self) -> Quad {
                let Apply([a, b, c], immediate) = self;
                M::apply(a, b, c, immediate, &Fpscr::default())
            }
        }
        dispatch(self, Apply(sources, immediate))
    }

    /// Whether only the PowerXCell 8i has the instruction.
    pub const fn needs_double_compares(self) -> bool {
        matches!(self, Op::Dfceq | Op::Dfcgt | Op::Dfcmeq | Op::Dfcmgt | Op::Dftsv)
    }
}

macro_rules! instructions {
    (
        $d:tt |$a:ident, $b:ident, $c:ident, $i:ident, $f:ident|
        compute { $($name:ident $form:ident $opcode:literal $class:ident $meaning:expr;)* }
        control { $($cname:ident $cform:ident $copcode:literal $cclass:ident;)* }
    ) => { pastey::paste! {
        /// An SPU instruction, without its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", stringify!($name), "`")] [<$name:camel>],)*
            $(#[doc = concat!("`", stringify!($cname), "`")] [<$cname:camel>],)*
        }

        pub(super) const TABLE: &[Info] = &[
            $(Info { op: Op::[<$name:camel>], mnemonic: stringify!($name), form: Form::$form,
                     opcode: $opcode, class: Class::$class },)*
            $(Info { op: Op::[<$cname:camel>], mnemonic: stringify!($cname), form: Form::$cform,
                     opcode: $copcode, class: Class::$cclass },)*
        ];

        /// A type for each computing instruction, so that generic code can name one.
        pub(crate) mod ops {
            $(pub struct [<$name:camel>];)*
        }

        $(impl Meaning for ops::[<$name:camel>] {
            const OP: Op = Op::[<$name:camel>];

            #[inline(always)]
            #[allow(unused_variables)]
            fn apply($a: Quad, $b: Quad, $c: Quad, $i: i32, $f: &Fpscr) -> Quad {
                $meaning
            }
        })*

        /// Visits `op`, if it is a computing instruction.
        pub(crate) fn dispatch<V: Visitor>(op: Op, visitor: V) -> Option<V::Output> {
            match op {
                $(Op::[<$name:camel>] => Some(visitor.visit::<ops::[<$name:camel>]>()),)*
                _ => None,
            }
        }

        /// Calls a macro with the name and the form of each computing instruction.
        macro_rules! for_each_computing {
            ($d callback:ident) => { $($d callback!([<si_ $name>] $name [<$name:camel>] $form);)* };
        }

        pub(crate) use for_each_computing;
    }};
}

#[inline(always)]
fn low(word: u32) -> u32 {
    word as i16 as u32
}

#[inline(always)]
fn high(word: u32) -> u32 {
    (word as i32 >> 16) as u32
}

#[inline(always)]
fn negated(count: u32) -> u32 {
    count.wrapping_neg()
}

#[inline(always)]
fn words(a: Quad, b: Quad, lane: impl Fn(u32, u32) -> u32) -> Quad {
    a.zip(b, b, |a, b, _| lane(a, b))
}

#[inline(always)]
fn halves(a: Quad, b: Quad, lane: impl Fn(u16, u32) -> u16) -> Quad {
    a.zip(b, b, |a, b: u16, _| lane(a, b.into()))
}

#[inline(always)]
fn bytes(a: Quad, b: Quad, lane: impl Fn(u8, u8) -> u8) -> Quad {
    a.zip(b, b, |a, b, _| lane(a, b))
}

#[inline(always)]
fn whole(a: Quad, change: impl Fn(u128) -> u128) -> Quad {
    Quad::from_u128(change(a.to_u128()))
}

// `a`, `b` and `c` are ra, rb and rc (or the old rt), `i` is the immediate and `f` the FPSCR.
// The opcode is the word's top 11 bits. An immediate form of `x` is `x` on a splat of `i`.
instructions! {
    $ |a, b, c, i, f|
    compute {
        il        S16         0x204 Fixed    Quad::splat32(i);
        ilh       X16         0x20c Fixed    Quad::splat16(i);
        ilhu      X16         0x208 Fixed    Quad::splat32(i << 16);
        ila       U18         0x210 Fixed    Quad::splat32(i);
        iohl      X16Update   0x304 Fixed    c | Quad::splat32(i & 0xffff);
        fsmbi     X16         0x194 Shuffle  Quad::expand_to_bytes(i as u32);
        cbd       Insert      0x1f4 Shuffle  Quad::insertion(a.preferred().wrapping_add(i as u32), 1);
        chd       Insert      0x1f5 Shuffle  Quad::insertion(a.preferred().wrapping_add(i as u32), 2);
        cwd       Insert      0x1f6 Shuffle  Quad::insertion(a.preferred().wrapping_add(i as u32), 4);
        cdd       Insert      0x1f7 Shuffle  Quad::insertion(a.preferred().wrapping_add(i as u32), 8);
        cbx       Rr          0x1d4 Shuffle  Quad::insertion(a.add32(b).preferred(), 1);
        chx       Rr          0x1d5 Shuffle  Quad::insertion(a.add32(b).preferred(), 2);
        cwx       Rr          0x1d6 Shuffle  Quad::insertion(a.add32(b).preferred(), 4);
        cdx       Rr          0x1d7 Shuffle  Quad::insertion(a.add32(b).preferred(), 8);

        a         Rr          0x0c0 Fixed    a.add32(b);
        ai        S10         0x0e0 Fixed    a.add32(Quad::splat32(i));
        ah        Rr          0x0c8 Fixed    a.add16(b);
        ahi       S10         0x0e8 Fixed    a.add16(Quad::splat16(i));
        sf        Rr          0x040 Fixed    b.sub32(a);
        sfi       S10         0x060 Fixed    Quad::splat32(i).sub32(a);
        sfh       Rr          0x048 Fixed    b.sub16(a);
        sfhi      S10         0x068 Fixed    Quad::splat16(i).sub16(a);
        addx      RrUpdate    0x340 Fixed    a.add32(b).add32(c & Quad::splat32(1));
        sfx       RrUpdate    0x341 Fixed    b.add32(!a).add32(c & Quad::splat32(1));
        cg        Rr          0x0c2 Fixed    a.above32(!b) & Quad::splat32(1);
        cgx       RrUpdate    0x342 Fixed    a.zip(b, c, |a: u32, b, c| a.carrying_add(b, c & 1 == 1).1.into());
        bg        Rr          0x042 Fixed    !a.above32(b) & Quad::splat32(1);
        bgx       RrUpdate    0x343 Fixed    a.zip(b, c, |a: u32, b, c| (b > a || b == a && c & 1 == 1).into());
        mpy       Rr          0x3c4 Multiply words(a, b, |a, b| low(a).wrapping_mul(low(b)));
        mpyi      S10         0x3a0 Multiply ops::Mpy::apply(a, Quad::splat32(i), c, i, f);
        mpyu      Rr          0x3cc Multiply words(a, b, |a, b| (a & 0xffff) * (b & 0xffff));
        mpyui     S10         0x3a8 Multiply ops::Mpyu::apply(a, Quad::splat32(i), c, i, f);
        mpya      Rrr         0x600 Multiply ops::Mpy::apply(a, b, c, i, f).add32(c);
        mpyh      Rr          0x3c5 Multiply words(a, b, |a, b| high(a).wrapping_mul(low(b)) << 16);
        mpys      Rr          0x3c7 Multiply words(a, b, |a, b| high(low(a).wrapping_mul(low(b))));
        mpyhh     Rr          0x3c6 Multiply words(a, b, |a, b| high(a).wrapping_mul(high(b)));
        mpyhha    RrUpdate    0x346 Multiply ops::Mpyhh::apply(a, b, c, i, f).add32(c);
        mpyhhu    Rr          0x3ce Multiply words(a, b, |a, b| (a >> 16) * (b >> 16));
        mpyhhau   RrUpdate    0x34e Multiply ops::Mpyhhu::apply(a, b, c, i, f).add32(c);
        clz       R           0x2a5 Fixed    words(a, a, |a, _| a.leading_zeros());
        cntb      R           0x2b4 Byte     a.count_bits();
        avgb      Rr          0x0d3 Byte     bytes(a, b, |a, b| (a | b) - ((a ^ b) >> 1));
        absdb     Rr          0x053 Byte     bytes(a, b, u8::abs_diff);
        sumb      Rr          0x253 Byte     b.byte_sums().shift_left32(16) | a.byte_sums();
        xsbh      R           0x2b6 Fixed    halves(a, a, |a, _| a as i8 as u16);
        xshw      R           0x2ae Fixed    words(a, a, |a, _| low(a));
        xswd      R           0x2a6 Fixed    a.zip(a, a, |a: u64, _, _| a as i32 as u64);

        and       Rr          0x0c1 Fixed    a & b;
        or        Rr          0x041 Fixed    a | b;
        xor       Rr          0x241 Fixed    a ^ b;
        nand      Rr          0x0c9 Fixed    !(a & b);
        nor       Rr          0x049 Fixed    !(a | b);
        andc      Rr          0x2c1 Fixed    a & !b;
        orc       Rr          0x2c9 Fixed    a | !b;
        eqv       Rr          0x249 Fixed    !(a ^ b);
        andi      S10         0x0a0 Fixed    a & Quad::splat32(i);
        andhi     S10         0x0a8 Fixed    a & Quad::splat16(i);
        andbi     S10         0x0b0 Fixed    a & Quad::splat8(i);
        ori       S10         0x020 Fixed    a | Quad::splat32(i);
        orhi      S10         0x028 Fixed    a | Quad::splat16(i);
        orbi      S10         0x030 Fixed    a | Quad::splat8(i);
        xori      S10         0x220 Fixed    a ^ Quad::splat32(i);
        xorhi     S10         0x228 Fixed    a ^ Quad::splat16(i);
        xorbi     S10         0x230 Fixed    a ^ Quad::splat8(i);
        orx       R           0x1f0 Shuffle  a.or_across();
        selb      Rrr         0x400 Fixed    a.select(b, c);
        shufb     Rrr         0x580 Shuffle  a.shuffle(b, c);
        fsmb      R           0x1b6 Shuffle  Quad::expand_to_bytes(a.preferred());
        fsmh      R           0x1b5 Shuffle  Quad::expand_to_halves(a.preferred());
        fsm       R           0x1b4 Shuffle  Quad::expand_to_words(a.preferred());
        gbb       R           0x1b2 Shuffle  Quad::from_preferred(a.gather_bytes());
        gbh       R           0x1b1 Shuffle  Quad::from_preferred(a.gather_halves());
        gb        R           0x1b0 Shuffle  Quad::from_preferred(a.gather_words());

        shl       Rr          0x05b Shift    words(a, b, |a, n| a.unbounded_shl(n & 63));
        shli      U7          0x07b Shift    a.shift_left32(i as u32 & 63);
        shlh      Rr          0x05f Shift    halves(a, b, |a, n| a.unbounded_shl(n & 31));
        shlhi     U7          0x07f Shift    ops::Shlh::apply(a, Quad::splat16(i), c, i, f);
        rot       Rr          0x058 Shift    words(a, b, u32::rotate_left);
        roti      S7          0x078 Shift    a.shift_left32(i as u32 & 31) | a.shift_right32(32 - (i as u32 & 31));
        roth      Rr          0x05c Shift    halves(a, b, u16::rotate_left);
        rothi     S7          0x07c Shift    ops::Roth::apply(a, Quad::splat16(i), c, i, f);
        rotm      Rr          0x059 Shift    words(a, b, |a, n| a.unbounded_shr(negated(n) & 63));
        rotmi     S7          0x079 Shift    a.shift_right32(negated(i as u32) & 63);
        rothm     Rr          0x05d Shift    halves(a, b, |a, n| a.unbounded_shr(negated(n) & 31));
        rothmi    S7          0x07d Shift    ops::Rothm::apply(a, Quad::splat16(i), c, i, f);
        rotma     Rr          0x05a Shift    words(a, b, |a, n| (a as i32 >> (negated(n) & 63).min(31)) as u32);
        rotmai    S7          0x07a Shift    a.simd(a, |a: wide::i32x4, _| a >> (negated(i as u32) & 63).min(31));
        rotmah    Rr          0x05e Shift    halves(a, b, |a, n| (a as i16 >> (negated(n) & 31).min(15)) as u16);
        rotmahi   S7          0x07e Shift    ops::Rotmah::apply(a, Quad::splat16(i), c, i, f);
        shlqbi    Rr          0x1db Shuffle  whole(a, |a| a << (b.preferred() & 7));
        shlqbii   U7          0x1fb Shuffle  whole(a, |a| a << (i & 7));
        shlqby    Rr          0x1df Shuffle  a.shift_bytes_left(b.preferred());
        shlqbyi   U7          0x1ff Shuffle  a.shift_bytes_left(i as u32);
        shlqbybi  Rr          0x1cf Shuffle  a.shift_bytes_left(b.preferred() >> 3);
        rotqbi    Rr          0x1d8 Shuffle  whole(a, |a| a.rotate_left(b.preferred() & 7));
        rotqbii   U7          0x1f8 Shuffle  whole(a, |a| a.rotate_left(i as u32 & 7));
        rotqby    Rr          0x1dc Shuffle  a.rotate_bytes(b.preferred());
        rotqbyi   S7          0x1fc Shuffle  a.rotate_bytes(i as u32);
        rotqbybi  Rr          0x1cc Shuffle  a.rotate_bytes(b.preferred() >> 3);
        rotqmbi   Rr          0x1d9 Shuffle  whole(a, |a| a >> (negated(b.preferred()) & 7));
        rotqmbii  S7          0x1f9 Shuffle  whole(a, |a| a >> (negated(i as u32) & 7));
        rotqmby   Rr          0x1dd Shuffle  a.shift_bytes_right(negated(b.preferred()));
        rotqmbyi  S7          0x1fd Shuffle  a.shift_bytes_right(negated(i as u32));
        rotqmbybi Rr          0x1cd Shuffle  a.shift_bytes_right(negated(b.preferred() >> 3));

        ceq       Rr          0x3c0 Fixed    a.equal32(b);
        ceqh      Rr          0x3c8 Fixed    a.equal16(b);
        ceqb      Rr          0x3d0 Fixed    a.equal8(b);
        ceqi      S10         0x3e0 Fixed    a.equal32(Quad::splat32(i));
        ceqhi     S10         0x3e8 Fixed    a.equal16(Quad::splat16(i));
        ceqbi     S10         0x3f0 Fixed    a.equal8(Quad::splat8(i));
        cgt       Rr          0x240 Fixed    a.greater32(b);
        cgth      Rr          0x248 Fixed    a.greater16(b);
        cgtb      Rr          0x250 Fixed    a.greater8(b);
        cgti      S10         0x260 Fixed    a.greater32(Quad::splat32(i));
        cgthi     S10         0x268 Fixed    a.greater16(Quad::splat16(i));
        cgtbi     S10         0x270 Fixed    a.greater8(Quad::splat8(i));
        clgt      Rr          0x2c0 Fixed    a.above32(b);
        clgth     Rr          0x2c8 Fixed    a.above16(b);
        clgtb     Rr          0x2d0 Fixed    a.above8(b);
        clgti     S10         0x2e0 Fixed    a.above32(Quad::splat32(i));
        clgthi    S10         0x2e8 Fixed    a.above16(Quad::splat16(i));
        clgtbi    S10         0x2f0 Fixed    a.above8(Quad::splat8(i));

        fa        Rr          0x2c4 Float    single::multiply_add(a, single::one(), b, f);
        fs        Rr          0x2c5 Float    single::multiply_add(a, single::one(), single::negate(b), f);
        fm        Rr          0x2c6 Float    single::multiply_add(a, b, Quad::ZERO, f);
        fma       Rrr         0x700 Float    single::multiply_add(a, b, c, f);
        fms       Rrr         0x780 Float    single::multiply_add(a, b, single::negate(c), f);
        fnms      Rrr         0x680 Float    single::multiply_add(single::negate(a), b, c, f);
        fceq      Rr          0x3c2 Fixed    single::rank(a).equal32(single::rank(b));
        fcgt      Rr          0x2c2 Fixed    single::rank(a).greater32(single::rank(b));
        fcmeq     Rr          0x3ca Fixed    single::magnitude(a).equal32(single::magnitude(b));
        fcmgt     Rr          0x2ca Fixed    single::magnitude(a).greater32(single::magnitude(b));
        csflt     FromInteger 0x3b4 Multiply single::from_integers(a, i, |word| (word as i32).into(), f);
        cuflt     FromInteger 0x3b6 Multiply single::from_integers(a, i, i64::from, f);
        cflts     ToInteger   0x3b0 Multiply words(a, a, |a, _| single::scaled(a, i) as i32 as u32);
        cfltu     ToInteger   0x3b2 Multiply words(a, a, |a, _| single::scaled(a, i) as u32);
        frest     R           0x1b8 Shuffle  single::estimate_reciprocal(a, f);
        frsqest   R           0x1b9 Shuffle  single::estimate_reciprocal_root(a, f);
        fi        Rr          0x3d4 Multiply single::interpolate(a, b, f);

        dfa       Rr          0x2cc Double   double::arithmetic(Arithmetic::Add, [a, b, c], f);
        dfs       Rr          0x2cd Double   double::arithmetic(Arithmetic::Subtract, [a, b, c], f);
        dfm       Rr          0x2ce Double   double::arithmetic(Arithmetic::Multiply, [a, b, c], f);
        dfma      RrUpdate    0x35c Double   double::arithmetic(Arithmetic::MultiplyAdd, [a, b, c], f);
        dfms      RrUpdate    0x35d Double   double::arithmetic(Arithmetic::MultiplySubtract, [a, b, c], f);
        dfnma     RrUpdate    0x35f Double   double::negate(ops::Dfma::apply(a, b, c, i, f));
        dfnms     RrUpdate    0x35e Double   double::negate(ops::Dfms::apply(a, b, c, i, f));
        fesd      R           0x3b8 Double   double::widen(a, f);
        frds      R           0x3b9 Double   double::narrow(a, f);
        dfceq     Rr          0x3c3 Fixed    double::compare(a, b, |a, b| a == b);
        dfcgt     Rr          0x2c3 Fixed    double::compare(a, b, |a, b| a > b);
        dfcmeq    Rr          0x3cb Fixed    double::compare(a, b, |a, b| a.abs() == b.abs());
        dfcmgt    Rr          0x2cb Fixed    double::compare(a, b, |a, b| a.abs() > b.abs());
        dftsv     U7          0x3bf Fixed    double::test_special(a, i);
        fscrrd    Result      0x398 Double   f.read();
        fscrwr    Source      0x3ba Multiply f.write(a);
    }
    control {
        lqd       LoadBased      0x1a0 Load;
        lqx       Rr             0x1c4 Load;
        lqa       Absolute       0x184 Load;
        lqr       Relative       0x19c Load;
        stqd      StoreBased     0x120 Store;
        stqx      StoreIndexed   0x144 Store;
        stqa      UseAbsolute    0x104 Store;
        stqr      UseRelative    0x11c Store;
        br        JumpRelative   0x190 Branch;
        bra       JumpAbsolute   0x180 Branch;
        brsl      Relative       0x198 Branch;
        brasl     Absolute       0x188 Branch;
        brz       UseRelative    0x100 Branch;
        brnz      UseRelative    0x108 Branch;
        brhz      UseRelative    0x110 Branch;
        brhnz     UseRelative    0x118 Branch;
        bi        JumpIndirect   0x1a8 Branch;
        iret      Return         0x1aa Branch;
        bisl      CallIndirect   0x1a9 Branch;
        bisled    CallIndirect   0x1ab Branch;
        biz       BranchIndirect 0x128 Branch;
        binz      BranchIndirect 0x129 Branch;
        bihz      BranchIndirect 0x12a Branch;
        bihnz     BranchIndirect 0x12b Branch;
        hbr       HintIndirect   0x1ac Hint;
        hbra      HintAbsolute   0x080 Hint;
        hbrr      HintRelative   0x090 Hint;
        heq       Halt           0x3d8 EvenControl;
        hgt       Halt           0x258 EvenControl;
        hlgt      Halt           0x2d8 EvenControl;
        heqi      HaltImmediate  0x3f8 EvenControl;
        hgti      HaltImmediate  0x278 EvenControl;
        hlgti     HaltImmediate  0x2f8 EvenControl;
        nop       Nop            0x201 EvenControl;
        lnop      Bare           0x001 OddControl;
        sync      Bare           0x002 OddControl;
        dsync     Bare           0x003 OddControl;
        stop      Stop           0x000 OddControl;
        stopd     StoreIndexed   0x140 OddControl;
        mfspr     ReadSpr        0x00c Channel;
        mtspr     WriteSpr       0x10c Channel;
        rdch      ReadChannel    0x00d Channel;
        rchcnt    ReadChannel    0x00f Channel;
        wrch      WriteChannel   0x10d Channel;
    }
}
