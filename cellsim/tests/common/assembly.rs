//! Machine code, written in place.

use cellsim_core::event::{Event, Observer};
use cellsim_core::exec::{Execution, Launch, exec};
use cellsim_core::{Cycle, Options};
use cellsim_toolchain::{Includes, assemble_text};
use std::sync::{Arc, Mutex};

/// They take one line, so that line n of a program is line n + 1 of `test.s`.
const MACROS: &str = r"
    .set PUT, 0x20; .set PUTF, 0x22; .set GET, 0x40; .set SNDSIG, 0xa0; .set GETLLAR, 0xd0; .set PUTLLC, 0xb4;
    .set STORES, 0xf0000000; .set SIGNAL, 0xf005400c; .set INBOX, 0xf004400c; .set NEXT_SPE, 0x100000;
    .macro send channel, value; ilhu $20, (\value)@h; iohl $20, (\value)@l; wrch \channel, $20; .endm;
    .macro dma command, local, remote, bytes, tag;
        send $MFC_LSA, \local; send $MFC_EAL, \remote; send $MFC_Size, \bytes; send $MFC_TagID, \tag;
        send $MFC_Cmd, \command;
    .endm;
    .macro wait tag; send $MFC_WrTagMask, 1 << \tag; send $MFC_WrTagUpdate, 2; rdch $21, $MFC_RdTagStat; .endm;
    .macro atomic command, local, remote; dma \command, \local, \remote, 128, 0; rdch $21, $MFC_RdAtomicStat; .endm;
    .macro pause rounds; ila $22, \rounds; 9: ai $22, $22, -1; brnz $22, 9b; .endm;
    .macro unless_spe number, elsewhere; rotqbyi $23, $3, 4; ceqi $23, $23, \number; brz $23, \elsewhere; .endm";

/// Assembles `source`.
pub fn launch(source: &str) -> Launch {
    let text =
        cellsim_files::Text::new("test.s", format!("{}\n{source}\n", MACROS.replace('\n', " ")));
    let assembled = assemble_text(&text, Includes::Refused, 256 << 10);
    Launch::new(Arc::new(assembled.unwrap_or_else(|error| panic!("{error}")).image))
}

/// Assembles `source` and runs it.
pub fn assembled(options: &Options, source: &str) -> Execution<()> {
    exec(options, &launch(source), &[], &[])
}

/// Every event of a run, as text.
#[derive(Default)]
pub struct Events(pub Vec<String>);

impl Observer for Events {
    fn record(&mut self, at: Cycle, event: &Event<'_>) {
        self.0.push(format!("{at} {event:?}"));
    }
}

/// `options`, with an observer of their own.
pub fn recorded(options: &Options) -> (Options, Arc<Mutex<Events>>) {
    let (mut options, events) = (options.clone(), Arc::<Mutex<Events>>::default());
    options.observer = Some(events.clone());
    (options, events)
}
