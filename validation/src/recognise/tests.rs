use super::*;
use crate::ppe::{Figure, Kernel, Step};

fn recognised(id: &str, description: &str) -> Recognised<Experiment> {
    measurement(id, description).experiment
}

fn ppe(step: Step, steps: u32, chains: u32, figure: Figure) -> Recognised<Experiment> {
    Ok(Experiment::PpeLoop(Kernel::alone(step, steps, chains), figure))
}

#[test]
fn an_id_that_holds_every_operand_needs_no_description() {
    let list = Transfer { put: true, list: true, count: 4, bytes: 512, ..Transfer::default() };
    for (id, experiment) in [
        ("overhead.dma", Experiment::EmptyWait),
        ("get.32", Experiment::Transfer(Transfer { count: 1, bytes: 32, ..Transfer::default() })),
        ("list_put.4x512.repeat", Experiment::Transfer(list)),
        ("atomic.putlluc", Experiment::Atomics(vec![Atomic::Putlluc])),
        ("ls_bw.hotspot.2", Experiment::LocalStoreBandwidth(Readers::Hotspot { readers: 2 })),
        ("ls_bw.two_pairs", Experiment::LocalStoreBandwidth(Readers::Partners { spes: 4 })),
    ] {
        assert_eq!(recognised(id, ""), Ok(experiment), "{id}");
    }
}

#[test]
fn the_description_gives_what_the_id_lacks() {
    let shifted = Transfer { put: true, count: 1, bytes: 256, offset: 48, ..Transfer::default() };
    assert_eq!(recognised("put_offset.256", "48 bytes past"), Ok(Experiment::Transfer(shifted)));
    assert_eq!(
        recognised("memory_bw.put.2048.depth4", "Three SPEs"),
        Ok(Experiment::MemoryBandwidth {
            spes: 3,
            direction: Direction::Put,
            bytes: 2048,
            depth: 4
        })
    );
    assert_eq!(
        recognised("ppe_core.addi4", "four independent addi; time per iteration"),
        ppe(Step::Instruction("addi".into(), 31), 4, 4, Figure::EachRound)
    );
}

#[test]
fn an_unknown_name_is_read_from_the_description() {
    let queued = Transfer { put: true, count: 2, bytes: 1024, ..Transfer::default() };
    assert_eq!(
        recognised("queue_put.b", "2 put command(s) of 1024 bytes"),
        Ok(Experiment::Transfer(queued))
    );
    assert_eq!(
        recognised("ppe_memory.far", "Pointer chase over a 2 MB ring"),
        ppe(Step::Chase(2048), 1, 1, Figure::EachRound)
    );
}

#[test]
fn a_row_without_a_program_says_why() {
    for (id, description, why) in [
        ("mailbox.round_trip", "", "family is unknown"),
        ("get.99999999", "", "no known experiment"),
        ("ls_bw.star", "Six SPEs", "pattern of readers"),
        ("ppe_core.popcntd", "A chain of dependent popcntd", "no known instruction"),
    ] {
        assert!(recognised(id, description).is_err_and(|note| note.contains(why)), "{id}");
    }
}
