//! The engines that a session may hold.

use crate::check::stamps::Stamps;
use crate::engines::adapter::Adapter;
use crate::engines::code::lending::Lendable;
use crate::engines::engine::{Bounds, Engine, Yield};
use crate::engines::mail::MailServer;
use crate::engines::outbox::Outbox;
use crate::engines::spu::core::SpuCore;
use crate::local_store::LocalStore;
use crate::machine::request::Reply;
use crate::os::engine::ProcessEngine;
use crate::os::state::Linux;

/// An engine that is plain data, or a Rust program.
pub(crate) enum Core<'p, Plain> {
    Plain(Box<Plain>),
    Rust(Adapter<'p>),
}

/// A PPE that is plain data.
pub(crate) enum PlainPpe {
    Mail(Box<MailServer>),
    Process(Box<ProcessEngine>),
}

impl Engine for PlainPpe {
    fn run(&mut self, reply: Option<Reply>, bounds: &mut Bounds) -> Yield {
        match self {
            PlainPpe::Mail(engine) => engine.run(reply, bounds),
            PlainPpe::Process(engine) => engine.run(reply, bounds),
        }
    }

    fn outbox(&self) -> &Outbox {
        match self {
            PlainPpe::Mail(engine) => engine.outbox(),
            PlainPpe::Process(engine) => engine.outbox(),
        }
    }
}

pub(crate) type PpeEngine<'p> = Core<'p, PlainPpe>;
pub(crate) type SpeEngine<'p> = Core<'p, Lendable>;

impl<Plain: Engine> Core<'_, Plain> {
    pub fn plain(&self) -> Option<&Plain> {
        if let Core::Plain(engine) = self { Some(engine) } else { None }
    }

    fn engine(&self) -> &dyn Engine {
        match self {
            Core::Plain(engine) => &**engine,
            Core::Rust(adapter) => adapter,
        }
    }
}

impl PpeEngine<'_> {
    pub fn mail(&self) -> Option<&MailServer> {
        if let PlainPpe::Mail(engine) = self.plain()? { Some(engine) } else { None }
    }

    pub fn linux(&self) -> Option<&Linux> {
        if let PlainPpe::Process(engine) = self.plain()? { Some(&engine.linux) } else { None }
    }
}

impl SpeEngine<'_> {
    pub fn spu(&self) -> Option<&SpuCore> {
        match self {
            Core::Plain(engine) => Some(&engine.recall().cpu.spu),
            Core::Rust(adapter) => adapter.processor.spu(),
        }
    }
}

impl<Plain: Engine> Engine for Core<'_, Plain> {
    fn run(&mut self, reply: Option<Reply>, bounds: &mut Bounds) -> Yield {
        match self {
            Core::Plain(engine) => engine.run(reply, bounds),
            Core::Rust(adapter) => adapter.run(reply, bounds),
        }
    }

    fn outbox(&self) -> &Outbox {
        self.engine().outbox()
    }

    fn store(&self) -> Option<(&LocalStore, &Stamps)> {
        self.engine().store()
    }
}
