//! Turns a block into x86-64 code.

use super::block::Block;
use super::floats::{self, Checked};
use super::graph::Edge;
use super::runtime::{self, Context, Helper, exit};
use super::vectors::{Value, Vectors, word_place, x64};
use crate::LINE_BYTES;
use crate::check::marks;
use crate::engines::code::cache::Code;
use crate::engines::code::decoded::{Decoded, NO_SOURCE};
use crate::engines::code::interpreter::{Interpreter, STACK_POINTER};
use crate::isa::{Class, Op, Quad};
use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use std::mem::offset_of;

macro_rules! context {
    ($field:ident) => {
        offset_of!(Context, $field) as i32
    };
}

macro_rules! edge {
    ($field:ident) => {
        offset_of!(Edge, $field) as i32
    };
}

pub(super) struct HostCode(ExecutableBuffer);

impl HostCode {
    pub fn entry(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

struct Emitter<'a> {
    host: Vectors,
    cpu: &'a Interpreter,
    /// How the host rounds at this point, if that is known.
    truncates: Option<bool>,
    /// Each way back to Rust, with its result.
    exits: Vec<(u32, DynamicLabel)>,
}

/// `None` if the host will not run code that a program has made.
pub(super) fn compile(block: &Block, cpu: &Interpreter, code: &Code) -> Option<HostCode> {
    let mut emitter = Emitter { host: Vectors::new(), cpu, truncates: None, exits: Vec::new() };
    emitter.block(block, code);
    let bytes = emitter.host.finish()?;
    let mut buffer = MutableBuffer::new(bytes.len()).ok()?;
    buffer.set_len(bytes.len());
    buffer.copy_from_slice(&bytes);
    buffer.make_exec().ok().map(HostCode)
}

impl Emitter<'_> {
    fn exit(&mut self, result: u32) -> DynamicLabel {
        self.exits.push_mut((result, self.host.out.new_dynamic_label())).1
    }

    fn block(&mut self, block: &Block, code: &Code) {
        let pc = self.cpu.pc;
        let [doubted, checked, ending] = [(); 3].map(|()| self.host.out.new_dynamic_label());
        let compared = std::ptr::from_ref(&code.line_at(&self.cpu.spu.store, pc).compared);
        x64!(self.host.out
            ; mov rax, QWORD compared.expose_provenance() as i64
            ; mov rax, [rax]
            ; cmp rax, [r15 + context!(era)]
            ; jne =>doubted
            ; =>checked
        );
        if let Some(own) = block.body.iter().find(|own| self.blames_caller(own)) {
            self.call(runtime::blamed_call, own.address);
            x64!(self.host.out; mov [r15 + context!(blamed)], eax);
        }
        let detours = self.quick_body(&block.body);
        x64!(self.host.out; =>ending);
        match &block.last {
            Some(own) if own.op == Op::Hbr => self.leave_by(Some(own), own.address, None),
            Some(own) => self.branch(own),
            None => self.leave_by(None, pc + 4 * block.body.len() as u32 - 4, None),
        }

        // From the first unusual float on, the body goes on with exact arithmetic.
        for (index, own) in
            block.body.iter().enumerate().skip_while(|(index, _)| detours[*index].is_none())
        {
            if let Some(detour) = detours[index] {
                self.host.forget();
                self.truncates = None;
                x64!(self.host.out; =>detour);
            }
            self.instruction(index, own);
        }
        let spoilt = self.exit(exit::ARRIVED);
        x64!(self.host.out
            ; jmp =>ending
            ; =>doubted
            ; mov rdi, [r15 + context!(cpu)]
            ; mov rsi, [r15 + context!(code)]
            ; mov edx, pc as i32
            ; mov rax, QWORD runtime::is_spoilt as *const () as i64
            ; call rax
            ; test al, al
            ; jnz =>spoilt
            ; jmp =>checked
        );
        for (result, label) in std::mem::take(&mut self.exits) {
            x64!(self.host.out; =>label; mov eax, result as i32; ret);
        }
    }

    /// Gives, for each instruction, where to go if its floats are unusual.
    fn quick_body(&mut self, body: &[Decoded]) -> Vec<Option<DynamicLabel>> {
        let (mut checked, mut detours) = (Checked::nothing(), vec![None; body.len()]);
        for (index, own) in body.iter().enumerate() {
            if floats::is_arithmetic(own.op) {
                self.round(own.op.class() == Class::Float);
                let detour = *detours[index].insert(self.host.out.new_dynamic_label());
                self.host.arithmetic(own, &mut checked, detour);
            } else {
                self.instruction(index, own);
                checked.pass(own);
            }
        }
        detours
    }

    fn round(&mut self, truncates: bool) {
        if self.truncates.replace(truncates) != Some(truncates) {
            let word = if truncates { context!(truncating) } else { context!(usual_rounding) };
            x64!(self.host.out
                ; cmp BYTE [r15 + context!(is_truncating)], truncates.into()
                ; je >done
                ; ldmxcsr [r15 + word]
                ; mov BYTE [r15 + context!(is_truncating)], truncates.into()
                ; done:
            );
        }
    }

    fn instruction(&mut self, index: usize, own: &Decoded) {
        self.host.next_instruction();
        let Some(meaning) = runtime::meaning(own.op) else {
            if matches!(own.op.class(), Class::Load | Class::Store) {
                self.access(index, own);
            }
            return;
        };
        if own.op == Op::Csflt {
            self.round(true);
        }
        if let Some(result) = self.host.compute(own) {
            return self.host.write(own.target, result);
        }
        // Every instruction on floats has an f in its name.
        if own.op.mnemonic().contains('f') {
            self.round(false);
        }
        let [a, b, c] = own.sources;
        x64!(self.host.out; mov esi, i32::from_le_bytes([a, b, c, own.target]));
        self.call(meaning, own.immediate as u32);
    }

    fn call(&mut self, helper: Helper, last_argument: u32) {
        x64!(self.host.out
            ; mov rdi, [r15 + context!(cpu)]
            ; mov edx, last_argument as i32
            ; mov rax, QWORD helper as *const () as i64
            ; call rax
        );
        self.host.forget();
    }

    fn blames_caller(&self, own: &Decoded) -> bool {
        matches!(own.op.class(), Class::Load | Class::Store)
            && self.cpu.spu.stamps.are_kept()
            && self.cpu.is_in_library(own.address)
    }

    /// Puts the sum of two registers' words and an immediate into `eax`.
    fn address(&mut self, registers: [u8; 2], immediate: i32) {
        x64!(self.host.out; mov eax, immediate);
        for register in registers.into_iter().filter(|register| *register != NO_SOURCE) {
            x64!(self.host.out; add eax, [rbp + word_place(register)]);
        }
    }

    /// It leaves wherever the interpreter would take its careful path.
    fn access(&mut self, index: usize, own: &Decoded) {
        let ([base, offset, stored], is_store) = (own.sources, own.op.class() == Class::Store);
        let wary = self.exit(exit::WARY | (index as u32) << 8);
        self.address([base, offset], own.immediate);
        if self.cpu.launch.warn_unaligned {
            x64!(self.host.out; test al, 15; jnz =>wary);
        }
        if is_store && base == STACK_POINTER {
            x64!(self.host.out; cmp eax, [r15 + context!(stack_floor)]; jl =>wary);
        }
        x64!(self.host.out
            ; and eax, self.cpu.spu.store.wrap(!15) as i32
            ; mov ecx, eax
            ; shr ecx, 4
            ; test BYTE [r14 + rcx], marks::concerning(is_store) as i8
            ; jnz =>wary
        );
        if self.cpu.spu.stamps.are_kept() {
            x64!(self.host.out; mov edx, own.address as i32);
            if self.blames_caller(own) {
                x64!(self.host.out; mov ecx, [r15 + context!(blamed)]; test ecx, ecx; cmovnz edx, ecx);
            }
            x64!(self.host.out
                ; or rdx, [r15 + context!(stamp)]
                ; mov rcx, [r15 + context!(stamps)]
                ; mov [rcx + rax + 8 * i32::from(is_store)], rdx
            );
        }
        if is_store {
            let value = self.host.read(stored);
            let bytes = self.host.reversed(value);
            let bytes = self.host.in_register(bytes);
            x64!(self.host.out; vmovdqu [r12 + rax], Rx(bytes));
        } else {
            let bytes = self.host.fresh();
            x64!(self.host.out; vmovdqu Rx(bytes), [r12 + rax]);
            let value = self.host.reversed(Value::Host(bytes));
            self.host.write(own.target, value);
        }
    }

    fn branch(&mut self, own: &Decoded) {
        use Op::*;
        let (indirect, untaken) =
            ((own.sources[0] != NO_SOURCE).then_some(own), self.host.out.new_dynamic_label());
        let bits = if matches!(own.op, Brhz | Brhnz | Bihz | Bihnz) { 0xffff } else { -1 };
        match own.op {
            Brz | Brhz | Biz | Bihz => {
                x64!(self.host.out; test DWORD [rbp + word_place(own.sources[2])], bits; jnz =>untaken)
            }
            Brnz | Brhnz | Binz | Bihnz => {
                x64!(self.host.out; test DWORD [rbp + word_place(own.sources[2])], bits; jz =>untaken)
            }
            _ => return self.leave_by(indirect, own.address, Some(own)),
        }
        self.leave_by(indirect, own.address, Some(own));
        x64!(self.host.out; =>untaken);
        self.leave_by(None, own.address, None);
    }

    /// Follows an edge after the instruction at `address`. Its key is the target of `indirect`.
    fn leave_by(&mut self, indirect: Option<&Decoded>, address: u32, taken: Option<&Decoded>) {
        let is_taken = taken.is_some();
        let unknown = self.exit(if is_taken { exit::NEW_TAKEN_EDGE } else { exit::NEW_EDGE });
        x64!(self.host.out; lea rsi, [rbx + i32::from(is_taken) * size_of::<Edge>() as i32]);
        match indirect {
            Some(own) => {
                self.address([own.sources[0], NO_SOURCE], own.immediate);
                x64!(self.host.out; and eax, self.cpu.spu.store.wrap(!3) as i32);
            }
            None => x64!(self.host.out; xor eax, eax),
        }
        x64!(self.host.out
            ; cmp eax, [rsi + edge!(key)]
            ; je >found
            ; mov [r15 + context!(key)], eax
            ; search:
            ; mov rsi, [rsi + edge!(other)]
            ; test rsi, rsi
            ; jz =>unknown
            ; cmp eax, [rsi + edge!(key)]
            ; jne <search
            ; found:
        );
        taken.into_iter().for_each(|own| self.link_or_return(own));
        for word in (0..32).step_by(8) {
            x64!(self.host.out; mov rax, [rsi + edge!(counts) + word]; add [r15 + context!(counts) + word], rax);
        }
        let is_jump = is_taken || (address + 4).is_multiple_of(LINE_BYTES);
        let out_of_time = self.exit(if is_jump { exit::JUMPED } else { exit::ARRIVED });
        x64!(self.host.out
            ; mov rbx, [rsi + edge!(node)]
            ; mov eax, [rsi + edge!(cycles)]
            ; sub r13, rax
            ; jle =>out_of_time
            ; jmp QWORD [rsi + edge!(code)]
        );
    }

    /// Keeps the list of open calls. `eax` holds the target of an indirect branch.
    fn link_or_return(&mut self, own: &Decoded) {
        let (store, links) =
            (&self.cpu.spu.store, matches!(own.op, Op::Brsl | Op::Brasl | Op::Bisl));
        if own.sources[0] == NO_SOURCE {
            if !links {
                return;
            }
            x64!(self.host.out; mov eax, (store.wrap(own.immediate as u32) & !3) as i32);
        }
        if links {
            self.host.next_instruction();
            self.host.write(
                own.target,
                Value::Constant(Quad::from_preferred(store.wrap(own.address + 4))),
            );
        }
        x64!(self.host.out; mov [r15 + context!(edge)], rsi; mov esi, eax);
        self.call(if links { runtime::note_call } else { runtime::note_any_return }, own.address);
        x64!(self.host.out; mov rsi, [r15 + context!(edge)]);
    }
}
