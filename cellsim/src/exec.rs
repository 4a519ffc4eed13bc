//! Running SPU machine code.

pub use crate::engines::code::files::{
    Errno, FileChange, FileKind, FileStatus, HostFile, HostFiles, OpenMode, SeekableFile,
};
pub use crate::engines::code::image::{
    Image, Section, SectionKind, SourceFile, SourceLine, SourcePlace, Symbol,
};
pub use crate::engines::code::launch::Launch;
pub use crate::engines::code::listing::{Issue, static_timing};
pub use crate::engines::code::probe::{Probe, View};
pub use crate::session::running::{Execution, SpeState};

use crate::program::PpeProgram;
use crate::{EffAddr, Fault, MainMemory, Options, Outcome, Session};

fn to_the_end<T>(session: Result<Session<T>, Fault>) -> Execution<T> {
    let refused = |fault| Execution {
        outcome: Outcome::of_host(Err(fault)),
        spes: Vec::new(),
        memory: MainMemory::new(0).into(),
        process: None,
        compiled_instructions: 0,
        meetings_on_other_threads: 0,
    };
    session.map_or_else(refused, Session::finish)
}

/// Runs a Rust PPE program that starts machine code on the SPEs with
/// [`Ppe::start`](crate::program::Ppe::start). An SPE that it never starts stays idle.
pub fn run_with_images<P: PpeProgram>(options: &Options, master: P) -> Execution<P::Output> {
    to_the_end(Session::with_images(options, master))
}

/// Runs one program on every SPE, after filling parts of main memory. The PPE sends `mail` to
/// each SPE in order, and drains their outbound mailboxes. A [`Session`] does the same in steps.
///
/// ```
/// use cellsim_core::exec::{Image, Launch, Section, SectionKind, exec};
/// use cellsim_core::{LsAddr, Machine, Options};
///
/// // rdch $3, $SPU_RdInMbox;  wrch $SPU_WrOutMbox, $3;  stop 0x2000
/// let code = [0x01a0_0e83u32, 0x21a0_0e03, 0x2000].map(u32::to_be_bytes).concat();
/// let mut image = Image::default();
/// image.sections.push(Section::new(SectionKind::Code, LsAddr(0), code));
/// let options = Options::simulated(Machine::default(), 2);
/// let run = exec(&options, &Launch::new(image.into()), &[], &[42]);
/// assert!(run.spes.iter().all(|spe| spe.mailbox == [42] && spe.stop == Some(0x2000)));
/// ```
pub fn exec(
    options: &Options,
    launch: &Launch,
    memory: &[(EffAddr, Vec<u8>)],
    mail: &[u32],
) -> Execution<()> {
    to_the_end(Session::new(options, launch, memory, mail))
}
