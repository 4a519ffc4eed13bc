//! Small programs, written an instruction at a time.

use cellsim_core::exec::{Execution, Image};
use cellsim_core::isa::ppc::encode;
use cellsim_core::process::{Executable, Process, Segment};
use cellsim_core::{Cycles, EffAddr, LsAddr, Machine, Options, Session};

/// The data comes first, and the code after it.
pub const DATA: u32 = 0x1000_0000;

pub fn word(mnemonic: &str, operands: &[i64]) -> u32 {
    encode(mnemonic, operands).unwrap_or_else(|| panic!("{mnemonic} {operands:?}"))
}

pub struct Program {
    pub is_64_bit: bool,
    pub data: Vec<u8>,
    pub code: Vec<u32>,
}

impl Program {
    pub fn new(is_64_bit: bool, data_bytes: usize) -> Program {
        Program { is_64_bit, data: vec![0; data_bytes.next_multiple_of(4096)], code: Vec::new() }
    }

    fn entry(&self) -> u32 {
        DATA + self.data.len() as u32
    }

    pub fn here(&self) -> u32 {
        self.entry() + 4 * self.code.len() as u32
    }

    pub fn op(&mut self, mnemonic: &str, operands: &[i64]) -> &mut Program {
        self.code.push(word(mnemonic, operands));
        self
    }

    /// Always two instructions.
    pub fn set(&mut self, register: i64, value: u32) -> &mut Program {
        self.op("lis", &[register, ((value >> 16) as i16).into()]);
        self.op("ori", &[register, register, (value & 0xffff).into()])
    }

    /// A branch whose last operand is the distance to `target`.
    pub fn jump(&mut self, mnemonic: &str, operands: &[i64], target: u32) -> &mut Program {
        let distance = i64::from(target) - i64::from(self.here());
        self.op(mnemonic, &[operands, &[distance]].concat())
    }

    /// Writes the data to standard output, and exits.
    pub fn end(&mut self) -> &mut Program {
        let length = self.data.len() as u32;
        self.set(0, 4).set(3, 1).set(4, DATA).set(5, length).op("sc", &[]);
        self.set(0, 234).set(3, 0).op("sc", &[])
    }

    fn bytes(&self) -> Vec<u8> {
        let code = self.code.iter().flat_map(|word| word.to_be_bytes());
        self.data.iter().copied().chain(code).collect()
    }

    pub fn session(&self) -> Session<'static> {
        let mut image = Image::default();
        (image.name, image.entry) = ("test".into(), LsAddr(self.entry()));
        let mut executable = Executable::new(image.into(), self.is_64_bit);
        executable.segments.push(Segment::new(EffAddr(DATA.into()), self.bytes()));
        let mut options = Options::simulated(Machine::default(), 1);
        options.max_cycles = Some(Cycles(1 << 30));
        Session::of_process(&options, &Process::new(executable.into())).unwrap()
    }

    pub fn run(&self) -> Execution<()> {
        self.session().finish()
    }

    /// The data as the program leaves it.
    pub fn result(&self) -> Vec<u8> {
        let run = self.run();
        run.outcome.result.unwrap_or_else(|fault| panic!("{}", fault.message));
        run.memory.read_bytes(EffAddr(DATA.into()), self.data.len())
    }

    /// An ELF file with one segment.
    pub fn elf(&self) -> Vec<u8> {
        let (bytes, wide) = (self.bytes(), self.is_64_bit);
        let (n, size) = (if wide { 8 } else { 4 }, bytes.len() as u32);
        let (kind, header, segment) = if wide { (1, 64, 56) } else { (0, 52, 32) };
        let fields = [
            (2, 2),
            (2, 20 + kind),
            (4, 1),
            (n, self.entry()),
            (n, header),
            (n, 0),
            (4, 2 * kind),
            (2, header),
            (2, segment),
            (2, 1),
            (6, 0),
            (4, 1),
            (n - 4, 7),
            (n, 4096),
            (n, DATA),
            (n, DATA),
            (n, size),
            (n, size),
            (8 - n, 7),
            (n, 4096),
        ];
        let mut elf = [&b"\x7fELF"[..], &[1 + kind as u8, 2, 1], &[0; 9]].concat();
        for (length, value) in fields {
            elf.extend(&u64::from(value).to_be_bytes()[8 - length..]);
        }
        elf.resize(4096, 0);
        [elf, bytes].concat()
    }
}
