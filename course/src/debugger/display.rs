//! What the debugger prints.

use super::travel::Trap;
use super::{Answer, Debugger, register};
use cellsim_core::LsAddr;
use cellsim_core::isa::{Instruction, Quad};

/// `x` shows at most this many values.
const MOST_VALUES: u32 = 4096;

fn lines(lines: impl Iterator<Item = String>, if_none: &str) -> String {
    Some(lines.collect::<Vec<_>>().join("\n"))
        .filter(|text| !text.is_empty())
        .unwrap_or(if_none.into())
}

/// `style` is `x`, `u`, `d` or `f`.
pub(super) fn lanes(quad: Quad, bits: u32, style: char) -> String {
    let lane = |index: u32| {
        let top = (quad.to_u128() << (index * bits) >> 64) as u64;
        let value = top >> (64 - bits);
        match (style, bits) {
            ('f', 32) => format!("{:?}", f32::from_bits(value as u32)),
            ('f', _) => format!("{:?}", f64::from_bits(value)),
            ('d', _) => (top as i64 >> (64 - bits)).to_string(),
            ('u', _) => value.to_string(),
            _ => format!("{value:0width$x}", width = bits as usize / 4),
        }
    };
    (0..128 / bits).map(lane).collect::<Vec<_>>().join(" ")
}

impl Debugger {
    pub(super) fn word(&self, address: u32) -> u32 {
        let bytes =
            self.now.state.local_store.get(address as usize & !3..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u32::from_be_bytes(*bytes))
    }

    fn name(&self, address: LsAddr) -> String {
        self.launch
            .image
            .name_of(address)
            .map_or(address.to_string(), |name| format!("{address} <{name}>"))
    }

    pub(super) fn instruction(&self, address: LsAddr) -> String {
        let label =
            |distance| self.launch.image.name_of(LsAddr(address.0.wrapping_add_signed(distance)));
        Instruction::decode(self.word(address.0))
            .map_or("(not an instruction)".into(), |instruction| {
                cellsim_toolchain::instruction_text(&instruction, label)
            })
    }

    pub(super) fn describe_trap(&self, index: usize) -> String {
        match self.traps[index] {
            Trap::Break(ref addresses) => {
                let address =
                    *addresses.iter().find(|own| **own == self.now.pc).unwrap_or(&addresses[0]);
                let copies = match addresses.len() {
                    1 => String::new(),
                    count => format!("; one of {count} places"),
                };
                format!(
                    "Breakpoint {} at {}, {}{copies}",
                    index + 1,
                    self.name(address),
                    self.launch.image.place_of(address)
                )
            }
            Trap::Register(number) => format!("Watchpoint {}: ${number}", index + 1),
            Trap::Store(address) => {
                format!("Watchpoint {}: the quadword at {}", index + 1, self.name(address))
            }
        }
    }

    pub(super) fn whereabouts(&self) -> String {
        let (now, cause) = (
            &self.now,
            self.now.end.clone().or(self.now.trap.map(|index| self.describe_trap(index))),
        );
        let place = format!(
            "spe{}, cycle {}, {}: {}",
            now.spe,
            now.cycle,
            self.launch.image.place_of(now.pc),
            self.instruction(now.pc)
        );
        lines(cause.into_iter().chain([place]), "")
    }

    pub(super) fn print(&self, argument: &str, format: &str) -> Answer {
        if argument.starts_with('*') {
            return self.examine(argument, &format!("1{format}"));
        }
        let (name, view) = argument.split_once('.').unwrap_or((argument, ""));
        if name == "$pc" || !name.starts_with('$') {
            return Ok(format!("{argument} = {}", self.name(self.address(argument)?)));
        }
        let (bits, usual) =
            match view {
                "" => (32, 'x'),
                "v2_double" => (64, 'f'),
                "v4_float" => (32, 'f'),
                "v2_int64" => (64, 'd'),
                "v4_int32" => (32, 'd'),
                "v8_int16" => (16, 'd'),
                "v16_int8" => (8, 'd'),
                _ => return Err(
                    "the lanes are v16_int8, v8_int16, v4_int32, v2_int64, v4_float or v2_double"
                        .into(),
                ),
            };
        match format.chars().next().unwrap_or(usual) {
            style @ ('x' | 'u' | 'd') | style @ 'f' if style != 'f' || bits >= 32 => Ok(format!(
                "{argument} = {}",
                lanes(self.now.register(register(name)?), bits, style)
            )),
            _ => Err("the format is /x, /u, /d or, for words and doublewords, /f".into()),
        }
    }

    pub(super) fn examine(&self, argument: &str, format: &str) -> Answer {
        let letters = format.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &format[..format.len() - letters.len()];
        let count =
            if digits.is_empty() { 4 } else { digits.parse().unwrap_or(u32::MAX).min(MOST_VALUES) };
        let (mut style, mut bytes) = ('x', 4);
        for letter in letters.chars() {
            match "bhwg".find(letter) {
                Some(power) => bytes = 1u32 << power,
                None => style = letter,
            }
        }
        let start = self.address(argument)?.0;
        if style == 'i' {
            return Ok(self.listing(start & !3, count));
        }
        if !"xudf".contains(style) || style == 'f' && bytes < 4 {
            return Err("the format is x, u, d, i or, for words and doublewords, f; the size is b, h, w or g".into());
        }
        let row = |done: u32| {
            let at = (start & !(bytes - 1)) + bytes * done;
            let byte =
                |offset| self.now.state.local_store.get(at as usize + offset).copied().unwrap_or(0);
            let values = lanes(
                Quad::from_u128(u128::from_be_bytes(std::array::from_fn(byte))),
                8 * bytes,
                style,
            );
            let shown: Vec<_> = values.split(' ').take((count - done) as usize).collect();
            format!("{}: {}", self.name(LsAddr(at)), shown.join(" "))
        };
        Ok(lines((0..count).step_by(16 / bytes as usize).map(row), ""))
    }

    fn listing(&self, start: u32, count: u32) -> String {
        let row = |at: LsAddr| {
            format!(
                "{} {:<24} {}",
                if at == self.now.pc { "=>" } else { "  " },
                self.name(at),
                self.instruction(at)
            )
        };
        lines((0..count).map(|index| row(LsAddr(start + 4 * index))), "")
    }

    pub(super) fn disassemble(&self, argument: &str) -> Answer {
        Ok(self.listing(
            if argument.is_empty() {
                self.now.pc.0.saturating_sub(16)
            } else {
                self.places(argument)?[0].0 & !3
            },
            12,
        ))
    }

    pub(super) fn backtrace(&self) -> String {
        let frames =
            std::iter::once(&self.now.pc).chain(self.now.calls.iter().rev()).take(100).enumerate();
        lines(
            frames.map(|(depth, at)| {
                format!("#{depth} {} at {}", self.name(*at), self.launch.image.place_of(*at))
            }),
            "",
        )
    }

    pub(super) fn info(&self, topic: &str) -> Answer {
        let (now, traffic) = (&self.now, &self.now.traffic);
        let topics = ["registers", "breakpoints", "dma", "mailboxes", "signals", "pipeline"];
        Ok(match topics.iter().position(|name| !topic.is_empty() && name.starts_with(topic)) {
            Some(0) => lines(
                (0..128)
                    .filter(|number| now.register(*number) != Quad::ZERO)
                    .map(|number| format!("${number} = {:?}", now.register(number))),
                "All are zero.",
            ),
            Some(1) => lines((0..self.traps.len()).map(|index| self.describe_trap(index)), "None."),
            Some(2) => lines(traffic.transfers.values().cloned(), "The DMA queue is empty."),
            Some(3) => format!("inbound: {:?}\noutbound: {:?}", traffic.inbound, traffic.outbound),
            Some(4) => format!(
                "unread sends to signal 1: {}; to signal 2: {}",
                traffic.signals[0], traffic.signals[1]
            ),
            Some(_) => {
                lines(
                    now.ready
                        .iter()
                        .enumerate()
                        .filter(|(_, ready)| **ready > now.cycle)
                        .map(|(number, ready)| format!("${number} is ready at cycle {ready}")),
                    "Every register is ready.",
                ) + &format!(
                    "\nThe last issue was at cycle {}.",
                    now.issued.back().map_or(now.cycle, |(cycle, _)| *cycle)
                )
            }
            None => return Err(format!("info takes one of {}", topics.join(", "))),
        })
    }
}
