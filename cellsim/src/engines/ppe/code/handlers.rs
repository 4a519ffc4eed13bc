//! A function for each kind of instruction, which runs it and then calls the next one's.
//!
//! The commonest instructions have one to themselves, in which much is constant. The calls compile
//! to jumps. If they did not, a run would still end with its line of 32 instructions.

use super::cpu::{Cpu, Flow};
use super::decoded::Decoded;
use super::hardware::Core;
use crate::isa::ppc::{Data, Meaning, Target, Word, computation, resource};

/// Takes its own instruction, and those that may follow it.
type Handler = fn(&mut Cpu, &Ready, &[Ready]) -> Flow;

pub(super) struct Ready {
    handler: Handler,
    pub decoded: Decoded,
}

impl Ready {
    pub fn new(bits: u32, has_line: bool, core: &Core) -> Ready {
        let (decoded, mnemonic) = Decoded::new(bits, has_line, core);
        Ready { handler: handler(&decoded, mnemonic), decoded }
    }

    /// Runs this and then `rest`, until a branch is taken or the time is up.
    #[inline(always)]
    pub fn run(&self, cpu: &mut Cpu, rest: &[Ready]) -> Flow {
        (self.handler)(cpu, self, rest)
    }
}

#[inline(always)]
fn go_on(cpu: &mut Cpu, rest: &[Ready]) -> Flow {
    match rest {
        [next, rest @ ..] if cpu.core.clock.now() < cpu.until => next.run(cpu, rest),
        _ => Ok(()),
    }
}

/// A handler for an instruction that the next one always follows.
macro_rules! straight {
    (|$cpu:ident, $decoded:ident| $body:expr) => {{
        #[inline(never)]
        fn straight($cpu: &mut Cpu, own: &Ready, rest: &[Ready]) -> Flow {
            let $decoded = &own.decoded;
            $body;
            go_on($cpu, rest)
        }
        straight as Handler
    }};
}

macro_rules! simple {
    ($mnemonic:ident, $other:expr; $($name:literal)*) => {
        match $mnemonic {
            $($name => straight!(|cpu, own| cpu.compute_simply(own, const { computation($name) })),)*
            _ => $other,
        }
    };
}

macro_rules! accesses {
    ($data:ident, $handler:ident; $($kind:ident $(($bytes:literal))?),*) => {
        match $data {
            $(Data::$kind $(($bytes))? => $handler!(Data::$kind $(($bytes))?),)*
            _ => ANY,
        }
    };
}

/// The usual load makes no call, so anything else is left to a second handler.
macro_rules! load {
    ($data:expr) => {{
        fn load(cpu: &mut Cpu, own: &Ready, rest: &[Ready]) -> Flow {
            if !cpu.load_at_hand(&own.decoded, $data) {
                return straight!(|cpu, own| cpu.load_quickly(own, $data)?)(cpu, own, rest);
            }
            go_on(cpu, rest)
        }
        load as Handler
    }};
}

macro_rules! store {
    ($data:expr) => {
        straight!(|cpu, own| cpu.store_quickly(own, $data)?)
    };
}

const ANY: Handler = straight!(|cpu, own| cpu.execute(own)?);

const NO_TEST: u32 = 16 << 21;
const NO_COUNT: u32 = 4 << 21;
/// The bits that say whether a branch tests, counts, is absolute and links.
const BRANCH_KIND: u32 = NO_TEST | NO_COUNT | 3;

#[inline(always)]
fn branch(cpu: &mut Cpu, own: &Ready, rest: &[Ready], w: Word, target: Target) -> Flow {
    if cpu.branch(&own.decoded, w, target)? { Ok(()) } else { go_on(cpu, rest) }
}

/// Writing out the bits that are known lets the compiler drop the other cases.
fn near<const KIND: u32>(cpu: &mut Cpu, own: &Ready, rest: &[Ready]) -> Flow {
    let w = own.decoded.word;
    branch(cpu, own, rest, Word { bits: w.bits & !BRANCH_KIND | KIND, ..w }, Target::Near)
}

macro_rules! branch {
    ($target:ident) => {
        |cpu, own, rest| branch(cpu, own, rest, own.decoded.word, Target::$target)
    };
}

fn handler(decoded: &Decoded, mnemonic: &str) -> Handler {
    let is_simple = !decoded.cost.blocks
        && decoded.needs.sources[2..] == [resource::NO_SOURCE; 2]
        && decoded.needs.targets[1] == resource::NO_TARGET;
    let computing = straight!(|cpu, own| if let Meaning::Compute(compute) = own.meaning {
        cpu.compute(own, compute)
    });
    match decoded.meaning {
        Meaning::Compute(_) if is_simple => simple!(mnemonic, computing;
            "li" "lis" "addi" "addis" "add" "subf" "neg" "nop" "ori" "xori" "or" "and" "xor" "nor" "andc"
            "rlwinm" "rlwimi" "rldicl" "rldicr" "rldic" "extsw" "mflr" "mtlr" "mtctr"
            "cmpwi" "cmplwi" "cmpw" "cmplw" "cmpdi" "cmpldi" "cmpd" "cmpld"),
        Meaning::Compute(_) => computing,
        Meaning::Load(data) => accesses!(data, load;
            Unsigned(1), Unsigned(2), Unsigned(4), Unsigned(8), Single, Float(8), Vector),
        Meaning::Store(data) => accesses!(data, store;
            Unsigned(1), Unsigned(2), Unsigned(4), Unsigned(8), Single, Float(8), Vector),
        Meaning::Branch(Target::Near) => match decoded.word.bits & BRANCH_KIND {
            NO_TEST => near::<NO_TEST>,
            NO_COUNT => near::<NO_COUNT>,
            _ => branch!(Near),
        },
        Meaning::Branch(Target::Far) => branch!(Far),
        Meaning::Branch(Target::Link) => branch!(Link),
        Meaning::Branch(Target::Count) => branch!(Count),
        Meaning::TrapIf(_) | Meaning::Special(_) => ANY,
    }
}
