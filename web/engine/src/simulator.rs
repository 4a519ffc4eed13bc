//! The requests of the simulator's worker.

use crate::bridge::Message;
use crate::look::{Focus, look};
use crate::run::{Move, Run, images_of};
use crate::settings::Settings;
use crate::summary::{profile, summary};
use cellsim_core::config::{PRESETS, meanings};
use cellsim_core::{Cycle, Cycles, EffAddr, Machine};
use cellsim_course::Assignment;
use cellsim_course::parts::{Files, Folder, Input, Program, reference};
use cellsim_files::{Error, Result, Text};
use cellsim_traces::Trace;
use serde::Deserialize;
use serde_json::{Value, json};

const MOST_DUMPED_BYTES: usize = 64 << 20;

/// What the worker asks. Where a request has a `name` or a `path`, the bytes are that file's.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs)]
pub enum Request {
    Catalogue,
    Machine {
        settings: Settings,
    },
    Decode {
        name: String,
    },
    /// Without `keep`, it only reports.
    Build {
        name: String,
        is_c: bool,
        keep: bool,
        settings: Settings,
    },
    ForgetFiles,
    AddFile {
        name: String,
    },
    BeginAssignment {
        name: String,
    },
    AddToAssignment {
        path: String,
    },
    OpenAssignment,
    Check,
    /// A whole run, which nobody looks into.
    Measure {
        settings: Settings,
        with_profile: bool,
    },
    Start {
        settings: Settings,
    },
    Begin {
        r#move: Move,
    },
    Advance {
        cycles: u64,
    },
    Stop,
    Look {
        focus: Focus,
    },
    Summary,
    Scene,
    Trace,
    Output {
        path: String,
    },
    Dump {
        address: u64,
        length: usize,
    },
    OpenTrace {
        name: String,
    },
}

/// All that a worker holds.
#[derive(Default)]
pub struct Simulator {
    name: String,
    program: Option<Program>,
    files: Files,
    folder: Option<Folder>,
    assignment: Option<Assignment>,
    run: Option<Run>,
}

fn missing(what: &str) -> Error {
    Error::host(format!("there is no {what} yet"))
}

fn catalogue() -> Value {
    let preset = |(name, about): &(&str, &str)| {
        let machine = Machine::preset(name).unwrap_or_default();
        json!({"name": name, "about": about, "fields": machine.fields().collect::<Value>()})
    };
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "presets": PRESETS.iter().map(preset).collect::<Value>(),
        "meanings": Machine::default().fields().map(|(path, _)| path).zip(meanings()).collect::<Value>(),
    })
}

fn scene(trace: &Trace) -> Result<Message> {
    Ok((Value::Null, cellsim_traces::scene(trace, Cycle(0)..Cycle(u64::MAX))?.0))
}

impl Simulator {
    fn run(&mut self) -> Result<&mut Run> {
        self.run.as_mut().ok_or(missing("run"))
    }

    fn folder(&mut self) -> Result<&mut Folder> {
        self.folder.as_mut().ok_or(missing("assignment"))
    }

    fn ready(&self, settings: &Settings) -> Result<(&Program, Input)> {
        let of_test = settings.test.zip(self.assignment.as_ref());
        let of_test = of_test.and_then(|(index, assignment)| assignment.inputs().nth(index));
        let input = settings.input(&self.name, &self.files, of_test.map(|(_, input)| input))?;
        Ok((self.program.as_ref().ok_or(missing("program"))?, input))
    }

    fn measure(&self, settings: &Settings, with_profile: bool) -> Result<Value> {
        let (program, input) = self.ready(settings)?;
        let mut options = input.options();
        options.profile = with_profile;
        let run = program.start(&input, &options, false).map_err(Error::input)?.0.finish();
        let mut images = images_of(program);
        images.spus.push(images.ppe);
        Ok(if with_profile { profile(&run, &images.spus) } else { summary(&run, &options.machine) })
    }

    /// Does what is asked.
    pub fn answer(&mut self, request: Request, bytes: Vec<u8>) -> Result<Message> {
        let value = match request {
            Request::Catalogue => catalogue(),
            Request::Machine { settings } => {
                let machine = settings.machine()?;
                let fields: Value = machine.fields().collect();
                json!({"spes": machine.spe_count(), "fields": fields, "reference": reference(&machine)})
            }
            Request::Decode { name } => {
                let text = Text::decode(name, bytes)?;
                text.lines().map(|(_, line)| format!("{line}\n")).collect::<String>().into()
            }
            Request::Build { name, is_c, keep, settings } => {
                let (program, about) =
                    crate::building::build(&name, bytes, is_c, &settings.machine()?)?;
                if keep {
                    (self.name, self.program) = (name, program);
                }
                about
            }
            Request::ForgetFiles => json!(std::mem::take(&mut self.files).len()),
            Request::AddFile { name } => json!(self.files.insert(name, bytes).is_some()),
            Request::BeginAssignment { name } => {
                let text = Text::decode(name, bytes)?.into_settings()?;
                json!(self.folder.insert(Folder::new(&text)?).wanted())
            }
            Request::AddToAssignment { path } => json!(self.folder()?.add(&path, bytes)?),
            Request::OpenAssignment => {
                let (assignment, about) = crate::course::open(self.folder()?)?;
                self.assignment = Some(assignment);
                about
            }
            Request::Check => {
                let assignment = self.assignment.as_ref().ok_or(missing("assignment"))?;
                json!(assignment.mark_program(&self.program.clone().ok_or(missing("program"))))
            }
            Request::Measure { settings, with_profile } => self.measure(&settings, with_profile)?,
            Request::Start { settings } => {
                self.run = None;
                let (program, input) = self.ready(&settings)?;
                let run = Run::new(&self.name, program, &input)?;
                self.run.insert(run).status()
            }
            Request::Begin { r#move } => {
                self.run()?.begin(r#move);
                Value::Null
            }
            Request::Advance { cycles } => json!(self.run()?.advance(Cycles(cycles))?),
            Request::Stop => json!(self.run()?.stop()?),
            Request::Look { focus } => return Ok(look(self.run()?, &focus)),
            Request::Summary => self.run()?.summary(),
            Request::Scene => return scene(&self.run()?.trace()?),
            Request::Trace => return Ok((Value::Null, self.run()?.trace_bytes())),
            Request::Output { path } => {
                let bytes = self.run()?.cursor.files().contents(&path);
                return Ok((Value::Null, bytes.ok_or(missing("such file"))?));
            }
            Request::Dump { length, .. } if length > MOST_DUMPED_BYTES => {
                return Err(Error::input(format!(
                    "at most {} MiB can be saved at once",
                    MOST_DUMPED_BYTES >> 20
                )));
            }
            Request::Dump { address, length } => {
                let memory = self.run()?.cursor.session.memory();
                return Ok((Value::Null, memory.read_bytes(EffAddr(address), length)));
            }
            Request::OpenTrace { name } => return scene(&Trace::from_bytes(name, bytes)?),
        };
        Ok((value, Vec::new()))
    }
}
