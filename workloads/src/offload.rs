//! What the workloads' masters and workers have in common.
//!
//! A worker takes a task by mailbox and answers with one word when it is done. A task at address 0
//! ends it.

use cellsim_core::Machine;
use cellsim_core::program::*;

/// Gives each task to the next of `workers` that is free, and waits for them all.
pub(crate) async fn hand_out<T>(
    ppe: &impl Ppe,
    workers: usize,
    tasks: impl IntoIterator<Item = T>,
    assign: impl AsyncFn(usize, T),
) {
    let mut busy = 0;
    for task in tasks {
        let worker = if busy < workers { busy } else { ppe.receive_any().await.0 };
        busy = workers.min(busy + 1);
        assign(worker, task).await;
    }
    wait_for(ppe, busy).await;
}

pub(crate) async fn wait_for(ppe: &impl Ppe, tasks: usize) {
    for _ in 0..tasks {
        ppe.receive_any().await;
    }
}

pub(crate) async fn dismiss(ppe: &impl Ppe) {
    for worker in 0..ppe.workers() {
        ppe.send(worker, 0).await;
    }
}

/// What a worker's local store has besides its code and stack, as the master reckons it.
pub(crate) fn free_bytes(machine: &Machine, code_bytes: u32) -> u32 {
    machine.local_store_bytes().saturating_sub(code_bytes + machine.spe.stack_kib * 1024)
}

/// Copies whole quadwords to or from main memory under `TAG`, and waits.
pub(crate) async fn transfer<'a, S: Spe, const TAG: u32>(
    opcode: u32,
    local: Scalar<'a, S>,
    remote: Scalar<'a, S>,
    bytes: impl Operand<'a, S>,
) {
    let spe = local.cpu();
    spe.mfc_large(local, remote, bytes.load(spe), TAG, opcode).await;
    spe.mfc_wait(1 << TAG).await;
}
