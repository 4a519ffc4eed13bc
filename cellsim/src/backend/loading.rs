//! Makes engines of Rust programs.

use super::audit::Audited;
use super::spe::{OnSpu, RustSpu, SimulatedSpe};
use crate::engines::adapter::Adapter;
use crate::engines::code::launch::LaunchSlot;
use crate::engines::ppe::PpeCore;
use crate::engines::ppe::port::{CatchUp, Port};
use crate::engines::shared::SharedKernel;
use crate::engines::spu::core::SpuCore;
use crate::event::Action;
use crate::isa::Op;
use crate::machine::kernel::Setup;
use crate::program::SpeProgram;
use crate::program::backend::Surroundings;
use crate::program::space::Allocator;
use crate::{Audit, Options, Site, SpeId};
use parking_lot::Mutex;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// What the workers of a run have in common.
pub(crate) struct Workers<'p, S> {
    pub program: &'p S,
    pub setup: Setup,
    pub kernel: Arc<SharedKernel>,
    pub audit: Arc<Mutex<Audit>>,
}

impl<'p, S: SpeProgram> Workers<'p, S> {
    pub fn engine(&self, id: SpeId, options: &Options) -> Adapter<'p> {
        let core = SpuCore::new(id, &self.setup, options, S::SHARES_LOCAL_STORES);
        let (spu, audit) = (RustSpu::new(core, Arc::clone(&self.kernel)), Arc::clone(&self.audit));
        match options.audit || options.sees_every_instruction() {
            true => self.timed_by(Audited::new(spu, options.audit), move |own| {
                own.report(&mut audit.lock())
            }),
            false => self.timed_by(spu, |_| {}),
        }
    }

    fn timed_by<T: OnSpu + 'p>(&self, timing: T, afterwards: impl FnOnce(&T) + 'p) -> Adapter<'p> {
        let allocator = Allocator::local_store(&self.setup.machine, S::CODE_BYTES);
        let spe = Rc::new(SimulatedSpe {
            timing,
            allocator,
            fpscr: Default::default(),
            polled: Cell::new(0),
        });
        let (processor, program) = (Rc::clone(&spe), self.program);
        let program = Box::pin(async move {
            if let Err(fault) = spe.allocator.take("code and stack", 0) {
                return spe.core().fail(fault, &Site::Unknown);
            }
            spe.core().start();
            program.run(&*spe).await;
            spe.timing.vector(Op::Stop, 0, []);
            spe.core().finish();
            afterwards(&spe.timing);
        });
        Adapter { processor, program }
    }
}

/// The PPE, running `master`.
pub(crate) fn master_engine<'p>(
    setup: &Setup,
    launches: Arc<[LaunchSlot]>,
    (kernel, catch_up): (Arc<SharedKernel>, CatchUp<'p>),
    master: impl for<'a> AsyncFnOnce(&'a PpeCore<'a>, Surroundings<'a>) + 'p,
) -> Adapter<'p> {
    let core = Rc::new(PpeCore::new(&setup.machine.ppe, Port::new(setup, kernel, catch_up)));
    let (processor, Setup { machine, memory, monitor, .. }) = (Rc::clone(&core), setup.clone());
    let program = Box::pin(async move {
        master(
            &core,
            Surroundings {
                machine: &machine,
                memory: &memory,
                monitor: &monitor,
                launches: &launches,
            },
        )
        .await;
        core.send(Action::Finish, Site::Unknown, true);
    });
    Adapter { processor, program }
}
