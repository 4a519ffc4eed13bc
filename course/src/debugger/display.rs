//! Registers, memory, code and queues, as text.

use super::cores::Core;
use super::expression::{Address, Expression, register};
use super::state::{Answer, State};
use cellsim_core::exec::{Image, SourcePlace};
use cellsim_core::isa::{Instruction, Quad};
use cellsim_core::{EffAddr, LsAddr, QueuedCommand, Queues};
use cellsim_files::excerpt;

const LISTED_LINES: usize = 10;
/// `x` shows at most this many values.
const MOST_VALUES: u32 = 4096;

pub(super) fn lines(lines: impl Iterator<Item = String>, if_none: &str) -> String {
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

/// Up to `count` lines of the file of `place`, from number `first` on.
pub(super) fn numbered_lines(
    place: &SourcePlace,
    first: usize,
    count: usize,
) -> impl Iterator<Item = (usize, String)> {
    let shown = |(number, line): (usize, &str)| {
        (number, line.replace('\t', "    ").replace(char::is_control, " "))
    };
    (1..).zip(place.file.text.lines()).skip(first.saturating_sub(1)).take(count).map(shown)
}

pub(super) fn name_in(image: &Image, address: LsAddr) -> String {
    image.name_of(address).map_or(address.to_string(), |name| format!("{address} <{name}>"))
}

impl State {
    pub fn name(&self, address: LsAddr) -> String {
        name_in(&self.image, address)
    }

    pub fn name_in_either(&self, address: Address) -> String {
        match address {
            Address::Local(address) => self.name(address),
            Address::Main(address) => format!("ea:{address}"),
        }
    }

    pub fn instruction(&self, address: LsAddr) -> String {
        if self.is_ppe() {
            return self.ppe_instruction(address);
        }
        let label = |distance| self.image.name_of(LsAddr(address.0.wrapping_add_signed(distance)));
        Instruction::decode(self.own_word(address))
            .map_or("(not an instruction)".into(), |instruction| {
                cellsim_toolchain::instruction_text(&instruction, label)
            })
    }

    pub fn print(&self, argument: &str, format: &str) -> Answer {
        if let Some(register) = self.print_ppe_register(argument, format) {
            return Ok(register);
        } else if self.formula(argument, None).is_some() {
            return self.print_c(argument, format);
        }
        let (name, view) = argument.split_once('.').unwrap_or((argument, ""));
        let Some(number) = register(name).ok().filter(|_| name.starts_with('$')) else {
            return self.print_number(argument, format);
        };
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
                lanes(self.spu()?.registers[usize::from(number)], bits, style)
            )),
            _ => Err("the format is /x, /u, /d or, for words and doublewords, /f".into()),
        }
    }

    fn print_number(&self, argument: &str, format: &str) -> Answer {
        let (value, expression) = (self.value(argument)?, self.expression(argument, None)?);
        let shown = match (format, expression) {
            (_, Expression::Contents(_)) => return self.examine(argument, &format!("1{format}")),
            ("i", _) => return self.examine(argument, "1i"),
            ("", _)
                if argument == "$pc"
                    || self.image.symbol(argument.trim_start_matches('&')).is_some() =>
            {
                self.name(LsAddr(value as u32))
            }
            ("" | "d", _) => value.to_string(),
            ("u", _) => (value as u32).to_string(),
            ("x", _) => format!("{:#x}", value as u32),
            ("f", _) => format!("{:?}", f32::from_bits(value as u32)),
            _ => return Err("the format is /x, /u, /d, /f or /i".into()),
        };
        Ok(format!("{argument} = {shown}"))
    }

    pub fn examine(&self, argument: &str, format: &str) -> Answer {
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
        let start = self.address(argument)?;
        if let ('i', Address::Local(start)) = (style, start) {
            return Ok(self.listing(start.0 & !3, count));
        }
        if !"xudf".contains(style) || style == 'f' && bytes < 4 {
            return Err("the format is x, u, d, i or, for words and doublewords, f; the size is b, h, w or g".into());
        }
        let row = |done: u32| {
            let at = start.with((start.number() & !(bytes - 1)) + bytes * done);
            let byte = |offset: usize| {
                let address = at.number().wrapping_add(offset as u32);
                self.with_scope(|scope| scope.word(at.with(address))).to_be_bytes()
                    [address as usize % 4]
            };
            let values = lanes(
                Quad::from_u128(u128::from_be_bytes(std::array::from_fn(byte))),
                8 * bytes,
                style,
            );
            let shown: Vec<_> = values.split(' ').take((count - done) as usize).collect();
            format!("{}: {}", self.name_in_either(at), shown.join(" "))
        };
        let in_main_memory = Address::Main(EffAddr(start.number().into()));
        let may_mean_main =
            self.with_scope(|scope| scope.quad(start) == 0 && scope.quad(in_main_memory) != 0);
        let hint = may_mean_main.then(|| {
            format!(
                "That is the local store; {} is main memory.",
                self.name_in_either(in_main_memory)
            )
        });
        Ok(lines((0..count).step_by(16 / bytes as usize).map(row).chain(hint), ""))
    }

    fn listing(&self, start: u32, count: u32) -> String {
        let row = |at: LsAddr| {
            format!(
                "{} {:<24} {}",
                if at == self.pc() { "=>" } else { "  " },
                self.name(at),
                self.instruction(at)
            )
        };
        lines((0..count).map(|index| row(LsAddr(start + 4 * index))), "")
    }

    pub fn disassemble(&self, argument: &str) -> Answer {
        Ok(self.listing(
            if argument.is_empty() {
                self.pc().0.saturating_sub(16)
            } else {
                self.places(argument)?[0].0
            },
            12,
        ))
    }

    /// `list`, in the first program that has the place.
    pub fn list_anywhere(&mut self, argument: &str) -> Answer {
        let all = self.programs_for(argument).into_iter();
        let mut answers = all.map(|image| self.within(&image, |own| own.list(argument)));
        let first = answers.next().unwrap_or(Ok(String::new()));
        first.or_else(|why| answers.flatten().next().ok_or(why))
    }

    /// Ten lines around a place, or the next ten.
    fn list(&mut self, argument: &str) -> Answer {
        let around = |place: &SourcePlace, line: usize| {
            place.at_line(line.saturating_sub(LISTED_LINES / 2).max(1))
        };
        let first = match (argument, self.listed.take()) {
            ("", Some(next)) => Some(next),
            _ if let Some((is_file, file, line)) = self.line_named(argument) => {
                let mut places =
                    self.image.lines.iter().flat_map(|own| own.written.iter().chain(&own.used));
                Some(around(
                    places
                        .find(|place| is_file(&place.file.name))
                        .ok_or(format!("there is no source of {}", excerpt(file)))?,
                    line,
                ))
            }
            ("", None) => self.shown_place().map(|place| around(place, place.line)),
            _ => self.source_of(self.places(argument)?[0]).map(|place| around(place, place.line)),
        };
        if let Some(lost) = first.as_ref().filter(|place| place.file.text.is_empty()) {
            return Err(format!(
                "{} was not found; start in the folder where it was compiled",
                lost.file.name
            ));
        }
        let first =
            first.ok_or("there is no source line here; `disassemble` shows the instructions")?;
        self.listed = Some(first.at_line(first.line.saturating_add(LISTED_LINES)));
        let here = self
            .source_of(self.chosen_frame().1.pc)
            .filter(|place| place.file.name == first.file.name)
            .map(|place| place.line);
        let row = |(number, text)| {
            format!("{} {number:<5} {text}", if here == Some(number) { "=>" } else { "  " })
        };
        Ok(lines(
            numbered_lines(&first, first.line, LISTED_LINES).map(row),
            "The file has no more lines.",
        ))
    }

    pub fn transfers(&self) -> Vec<String> {
        let describe = |QueuedCommand { command, queued, stalled, .. }| {
            let ends = command
                .pieces
                .first()
                .map(|piece| format!(", local {}, effective {}", piece.local, piece.remote));
            let (name, stall) = (command.kind.name(), if stalled { ", stalled" } else { "" });
            format!(
                "{name} of {} bytes, tag {}{}, queued at cycle {queued}{stall}",
                command.bytes(),
                command.tag,
                ends.unwrap_or_default()
            )
        };
        self.queues().dma.into_iter().map(describe).collect()
    }

    fn queues(&self) -> Queues {
        let Core::Spe(spe) = self.focus else { return Queues::default() };
        self.timeline.session.queues(spe).unwrap_or_default()
    }

    pub fn info(&self, topic: &str) -> Answer {
        if let Some((_, register)) =
            topic.split_once(' ').filter(|(first, _)| "registers".starts_with(first))
        {
            return self.print(register.trim(), "");
        }
        let (spu, queues) = (self.spu(), self.queues());
        let topics = [
            "registers",
            "breakpoints",
            "dma",
            "mailboxes",
            "signals",
            "pipeline",
            "display",
            "spes",
            "locals",
            "args",
            "threads",
        ];
        Ok(match topics.into_iter().find(|name| !topic.is_empty() && name.starts_with(topic)) {
            Some("registers") if self.is_ppe() => lines(self.used_ppe_registers().into_iter(), ""),
            Some("dma" | "mailboxes" | "signals") if let Err(why) = spu => return Err(why),
            Some("registers") => {
                let spu = spu?;
                let used =
                    spu.registers.iter().enumerate().filter(|(_, value)| **value != Quad::ZERO);
                lines(used.map(|(number, value)| format!("${number} = {value:?}")), "All are zero.")
            }
            Some("breakpoints") => {
                lines((0..self.traps.len()).map(|index| self.describe_trap(index)), "None.")
            }
            Some(name @ ("locals" | "args")) => self.list_variables(name == "args"),
            Some("dma") => lines(self.transfers().into_iter(), "The DMA queue is empty."),
            Some("mailboxes") => format!(
                "inbound: {:?}\noutbound: {:?}\ninterrupting: {:?}",
                queues.inbound, queues.outbound, queues.interrupting
            ),
            Some("signals") => {
                let [first, second] = queues
                    .signals
                    .map(|word| word.map_or("empty".into(), |word| format!("{word:#x}")));
                format!("signal 1: {first}; signal 2: {second}")
            }
            Some("pipeline") => {
                let spu = spu?;
                let late = spu.ready.iter().enumerate().filter(|(_, ready)| **ready > spu.cycle);
                lines(
                    late.map(|(number, ready)| format!("${number} is ready at cycle {ready}")),
                    "Every register is ready.",
                ) + &format!("\nThe SPU has used {} cycles.", spu.cycle)
            }
            Some("display") => {
                let shown = |(number, (text, format)): (usize, &(String, String))| {
                    format!("{number}: {}", self.print(text, format).unwrap_or_else(|why| why))
                };
                lines((1..).zip(&self.displays).map(shown), "None.")
            }
            Some(name) => self.list_cores(name == "threads")?,
            None => return Err(format!("info takes one of {}", topics.join(", "))),
        })
    }
}
