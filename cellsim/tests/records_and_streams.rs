//! Typed records, and double-buffered writing.

pub mod common;

use common::*;

const DATA: u32 = 0x10_0000;
const UNTOUCHED: u32 = 0xdead_beef;

fn everywhere() -> [Options; 3] {
    [spes(1), spes(0), Options::native(1)]
}

record! {
    struct Mixed {
        FLAG: u8,
        HALF: u16,
        WORDS: [u32; 4],
        SLOT: Slot,
        QUAD: Quads,
        LAST: u8,
    }
}

record! {
    struct Line align(128) {
        COUNT: u32,
    }
}

#[test]
fn fields_are_aligned_to_their_elements_and_records_to_quadwords() {
    assert_eq!([Mixed::FLAG.offset(), Mixed::HALF.offset(), Mixed::WORDS.offset()], [0, 2, 4]);
    assert_eq!([Mixed::SLOT.offset(), Mixed::QUAD.offset(), Mixed::LAST.offset()], [32, 48, 64]);
    assert_eq!([Mixed::WORDS.at(3).offset(), Mixed::QUAD.word(2).offset()], [16, 56]);
    assert_eq!([Mixed::BYTES, Line::COUNT.end(), Line::BYTES], [80, 4, 128]);
}

#[test]
#[should_panic(expected = "no such element")]
fn a_constant_index_past_an_array_is_refused() {
    Mixed::WORDS.at(4);
}

#[test]
#[should_panic(expected = "no such word")]
fn a_word_past_a_field_is_refused() {
    Mixed::QUAD.word(4);
}

#[test]
fn a_record_goes_to_a_worker_and_back() {
    for options in everywhere() {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> [u32; 3] {
                let task = Mixed::alloc(ppe, "task");
                task.fill((0..4).map(|index| (Mixed::WORDS.at(index), 10 + index as u32)));
                task.fill([(Mixed::FLAG, 2)]);
                task.set(Mixed::QUAD, ppe.vector([5, 6, 7, 8]));
                ppe.send(0, task.start()).await;
                ppe.join().await;
                [task.get(Mixed::SLOT), task.get(Mixed::WORDS.at(2)), task.get(Mixed::WORDS.at(3))]
                    .map(|value| ppe.reveal(value))
            },
            |spe| {
                let (task, remote) = (Mixed::alloc(spe, "task"), spe.spu_read_in_mbox().await);
                spe.mfc_get(task.start(), remote, Mixed::BYTES, 0).await;
                spe.mfc_wait(1).await;
                let index = task.get(Mixed::FLAG);
                task.set(Mixed::SLOT, task.get_indexed(Mixed::WORDS, index));
                task.set_indexed(Mixed::WORDS, index, task.get(Mixed::QUAD.word(1)));
                spe.mfc_put(task.start(), remote, Mixed::BYTES, 0).await;
                spe.mfc_wait(1).await;
            }
        );
        assert_eq!(run.result, Ok([12, 6, 13]));
    }
}

#[test]
fn a_field_costs_what_an_element_of_an_array_does() {
    let by_field = cell!(&spes(1), [] = [], |spe| {
        let task = Mixed::alloc(spe, "task");
        task.set(Mixed::WORDS.at(1), task.get(Mixed::WORDS.at(0)));
    });
    let by_index = cell!(&spes(1), [] = [], |spe| {
        let task = spe.alloc::<u32>("task", 20);
        task.set(2, task.get(1));
    });
    assert_eq!(cycles(by_field), cycles(by_index));
}

/// Pushes numbered quadwords from `skipped` quadwords past a line, and gives a word of each in memory.
fn pushed(options: &Options, numbers: [u32; 3]) -> Outcome<Vec<u32>> {
    cell!(
        options,
        [skipped, quads, block_bytes] = numbers,
        |ppe| -> Vec<u32> {
            let (start, words) = (EffAddr(DATA.into()), 4 * (skipped + quads + 1) as usize);
            ppe.memory().write_words(start, vec![UNTOUCHED; words]);
            ppe.send(0, DATA + 16 * skipped).await;
            assert_eq!(ppe.reveal(ppe.receive(0).await), DATA + 16 * (skipped + quads));
            ppe.memory().read_words(start, words).into_iter().step_by(4).collect()
        },
        |spe| {
            let remote = spe.spu_read_in_mbox().await;
            let mut output = OutStream::new(spe, "output", block_bytes, Tag(3), remote);
            for number in spe.range(0, quads, 1) {
                output.push(spu_splats::<S, u32>(number)).await;
            }
            output.finish().await;
            spe.spu_write_out_mbox(output.position()).await;
        }
    )
}

#[test]
fn an_out_stream_writes_its_range_and_nothing_else() {
    let cases = [[0, 0, 128], [0, 8, 128], [7, 1, 128], [3, 100, 300], [1, 3000, 1 << 20]];
    for options in everywhere() {
        for case @ [skipped, quads, _] in cases {
            let run = pushed(&options, case);
            let before = (0..skipped).map(|_| UNTOUCHED);
            assert_eq!(run.warnings, []);
            assert_eq!(run.result, Ok(before.chain(0..quads).chain([UNTOUCHED]).collect()));
        }
    }
}

#[test]
fn an_out_stream_can_be_written_in_place() {
    for options in everywhere() {
        let run = cell!(
            &options,
            [] = [],
            |ppe| -> Vec<u32> {
                ppe.send(0, DATA + 32).await;
                ppe.join().await;
                ppe.memory().read_words(EffAddr((DATA + 32).into()), 200)
            },
            |spe| {
                let remote = spe.spu_read_in_mbox().await;
                let mut output = OutStream::new(spe, "output", 128, Tag(0), remote);
                assert!(spe.likely(output.room().eq(96)));
                for number in spe.range(0, 200, 1) {
                    output.cursor().store_word(0, number);
                    output.set_cursor(output.cursor() + 4);
                    if output.is_full() {
                        output.flush().await;
                    }
                }
                output.finish().await;
            }
        );
        assert_eq!(run.warnings, []);
        assert_eq!(run.result, Ok((0..200).collect()));
    }
}

#[test]
fn an_out_stream_puts_while_the_program_goes_on() {
    let time = |waits: u32| {
        cycles(cell!(&spes(1), [waits] = [waits], |spe| {
            let mut output = OutStream::new(spe, "output", 4096, Tag(0), spe.scalar(DATA));
            for _ in spe.range(0, 16, 1) {
                for number in spe.range(0, 256, 1) {
                    output.push(spu_splats::<S, u32>(number)).await;
                }
                if waits == 1 {
                    spe.mfc_wait(3).await;
                }
            }
            output.finish().await;
        }))
    };
    // A put of 4 KB takes over 500 cycles, and all but the last are hidden.
    assert!(time(0) + 15 * 500 < time(1));
}

#[test]
fn a_right_shift_keeps_the_sign_of_a_signed_lane() {
    let outcome = cell!(
        &spes(1),
        [] = [],
        |ppe| -> [u32; 3] {
            let words = ppe.vector::<i32, 4>([-8; 4]);
            let shifted = [
                (words >> 1).cast::<u32>(),
                (words.cast::<i16>() >> 1).cast(),
                words.cast::<u32>() >> 1,
            ];
            shifted.map(|own| ppe.reveal(spu_extract(own, 0)))
        },
        |spe| {}
    );
    assert_eq!(outcome.result, Ok([-4i32 as u32, -4i32 as u32, 0x7fff_fffc]));
}
