//! Writes a trace in the text form.

use crate::Trace;
use crate::reader::Deaf;
use crate::replay::Steps;
use crate::text::VERSION;
use cellsim_core::dma::{Command, Kind};
use cellsim_core::event::{Action, WideSpeSet};
use cellsim_core::{Channel, CoreId, Machine};
use std::io::{self, Write};

/// An action in the plain words if they say all of it but the data, and otherwise in RON.
fn spell(action: &Action) -> String {
    match action {
        Action::Dma(
            command @ Command { kind: kind @ (Kind::Get | Kind::Put), tag, pieces, .. },
        ) if pieces.len() == 1 && *command == Command::new(*kind, *tag, pieces.clone()) => {
            format!(
                "{} {} tag {tag} {} {}",
                kind.name(),
                pieces[0].bytes,
                if kind.is_get() { "from" } else { "to" },
                pieces[0].remote
            )
        }
        Action::WaitTags(mask @ 1..) => (0..32)
            .filter(|tag| mask >> tag & 1 == 1)
            .fold("wait".into(), |text, tag| format!("{text} {tag}")),
        Action::Write(Channel::OUTBOUND_MAILBOX, _) => "send".into(),
        Action::Read(Channel::INBOUND_MAILBOX) => "receive".into(),
        Action::Send(spe, _) => format!("send {spe}"),
        _ if let Some((mail, WideSpeSet(0))) = action.watched()
            && mail.0.is_power_of_two() =>
        {
            format!("receive spe{}", mail.0.ilog2())
        }
        Action::Phase(name)
            if name.starts_with(char::is_alphanumeric)
                && name.trim() == name
                && !name.contains(|c: char| c.is_control() || c == '#') =>
        {
            format!("phase {name}")
        }
        _ => format!("do {}", ron::to_string(action).unwrap_or_default()),
    }
}

pub(crate) fn write(trace: &Trace, file: &mut dyn Write) -> io::Result<()> {
    let (machine, spes) = (&trace.header.machine, trace.header.spes);
    let preset = Machine::preset(&machine.name).unwrap_or_default();
    writeln!(file, "cellsim-trace {VERSION}\nmachine {}\nspes {spes}", preset.name)?;
    machine
        .changes_from(&preset)
        .try_for_each(|(path, value)| writeln!(file, "set {path} {value}"))?;
    if let Some(partial) = trace.play(&mut Deaf).map_err(io::Error::other)?.partial() {
        writeln!(file, "# {partial}")?;
    }
    for core in (0..=spes).map(CoreId::from_index) {
        let mut steps = Steps::only(trace, core);
        writeln!(file)?;
        while let Some((work, action)) = steps.next(core).map_err(io::Error::other)? {
            write!(file, "{core}: compute {} instructions={}", work.cycles(), work.instructions)?;
            work.activities()
                .filter(|(_, cycles)| *cycles > 0)
                .try_for_each(|(activity, cycles)| write!(file, " {}={cycles}", activity.name()))?;
            writeln!(file, "\n{core}: {}", spell(&action))?;
        }
    }
    Ok(())
}
