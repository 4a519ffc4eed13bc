//! Dividing the input among the map tasks.

use crate::mars::{Cut, Input};

/// What one call of a map function reads.
pub(super) enum Part<'i> {
    Items(u32, u32),
    Bytes { file: u32, offset: u32, bytes: &'i [u8] },
}

impl Part<'_> {
    pub fn pairs(list: &[u8]) -> Part<'_> {
        Part::Bytes { file: 0, offset: 0, bytes: list }
    }
}

/// The parts of up to `tasks` tasks of about equal size.
pub(super) fn divide(input: &Input, cut: Cut, tasks: usize) -> Vec<Vec<Part<'_>>> {
    if let Some(count) = input.items {
        let tasks = tasks.min(count as usize) as u64;
        let bound = |task: u64| (u64::from(count) * task / tasks) as u32;
        return (0..tasks).map(|task| vec![Part::Items(bound(task), bound(task + 1))]).collect();
    }
    let share = input.file_bytes().div_ceil(tasks);
    let (mut divided, mut room) = (Vec::<Vec<Part>>::new(), 0);
    for (file, text) in (0..).zip(&input.files) {
        let mut rest = &text[..];
        while !rest.is_empty() {
            if room == 0 {
                divided.push(Vec::new());
                room = share;
            }
            let last = match cut {
                Cut::After(set) => (room - 1..rest.len()).find(|at| set.holds(rest[*at])),
                Cut::BetweenFiles => None,
            };
            let offset = (text.len() - rest.len()) as u32;
            let bytes;
            (bytes, rest) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
            divided
                .last_mut()
                .into_iter()
                .for_each(|parts| parts.push(Part::Bytes { file, offset, bytes }));
            room = room.saturating_sub(bytes.len());
        }
    }
    divided
}
