//! Writes a program that makes host calls, and collects what they gave.

use crate::common::{Scratch, json};
use std::fmt::Write;

pub const FAILED: u32 = u32::MAX;

macro_rules! calls {
    ($module:ident $code:literal: $($name:ident $number:literal)*) => {
        // Some are used only where there is a Linux to compare with.
        #[allow(dead_code)]
        pub mod $module { $(pub const $name: (u32, u32) = ($code, $number);)* }
    };
}

calls!(c99 0x2100: FCLOSE 2 FEOF 3 FGETC 6 FGETS 8 FOPEN 10 FPUTS 12 FREAD 13 FREOPEN 14 FSEEK 15
    FTELL 17 PERROR 22 PUTS 25 REMOVE 26 RENAME 27 REWIND 28 SYSTEM 31 TMPFILE 32 UNGETC 34
    VFSCANF 36 VPRINTF 37 VSSCANF 41);
calls!(posix 0x2101: CLOSE 2 CREAT 3 GETTIMEOFDAY 7 LSEEK 9 MMAP 11 OPEN 15 READ 16 SHM_OPEN 21
    STAT 23 UNLINK 24 WAIT 25 WRITE 27 FTRUNCATE 28 ACCESS 29 DUP 30 TIME 31 NANOSLEEP 32 CHDIR 33
    MKDIR 35 RMDIR 37 CHMOD 38 LINK 44 SYMLINK 45 TRUNCATE 52 MKSTEMP 53 OPENDIR 55 READDIR 57
    UTIME 63 PREAD 65);

/// Its calls may use the 16 KiB at `buffer`.
#[derive(Default)]
pub struct Script {
    code: String,
    data: String,
    /// The word of each result that is collected.
    pub shown_word: usize,
}

pub struct Results {
    /// Each call's result and errno.
    pub results: Vec<(u32, u32)>,
    pub buffer: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Results {
    pub fn word(&self, index: usize) -> u32 {
        u32::from_be_bytes(self.buffer.as_chunks().0[index])
    }
}

impl Script {
    /// Gives the label of some data.
    pub fn data(&mut self, statements: &str) -> String {
        let label = format!("data{}", self.data.len());
        writeln!(self.data, ".balign 16; {label}: {statements}").unwrap();
        label
    }

    pub fn string(&mut self, text: &str) -> String {
        self.data(&format!(".asciz {text:?}"))
    }

    /// Each argument is the first words of its quadword.
    pub fn call(&mut self, (code, operation): (u32, u32), arguments: &[&str]) {
        let quadwords: String =
            arguments.iter().map(|own| format!(".long {own}; .balign 16;")).collect();
        let (block, shown) = (self.data(&(quadwords + ".space 16")), 4 * self.shown_word);
        writeln!(
            self.code,
            "stop {code}; .long {operation} << 24 | {block}; lqa $3, {block}
             .irp byte, {shown}, 12; rotqbyi $4, $3, \\byte; wrch $SPU_WrOutMbox, $4; .endr"
        )
        .unwrap();
    }

    pub fn source(&self) -> String {
        format!(
            "{}
             ila $3, buffer; wrch $MFC_LSA, $3; il $3, 0; wrch $MFC_EAL, $3; wrch $MFC_TagID, $3
             il $4, 16384; wrch $MFC_Size, $4; il $4, 0x20; wrch $MFC_Cmd, $4
             il $4, 1; wrch $MFC_WrTagMask, $4; il $4, 2; wrch $MFC_WrTagUpdate, $4
             rdch $4, $MFC_RdTagStat; stop 0x2000
             .data; {}
             .balign 128; buffer: .space 16384",
            self.code, self.data
        )
    }

    pub fn run(&self, options: &[&str]) -> Results {
        let folder = Scratch::default();
        let (program, dump) =
            (folder.write("p.s", self.source()), format!("0:16384={}", folder.path("buffer")));
        let spe = json(&[&["exec", &program, "--dump", &dump], options].concat())["result"]["spes"]
            [0]
        .take();
        let words: Vec<u32> = serde_json::from_value(spe["mailbox"].clone()).unwrap();
        Results {
            results: words.chunks(2).map(|pair| (pair[0], pair[1])).collect(),
            buffer: std::fs::read(folder.path("buffer")).unwrap(),
            stdout: spe["stdout"].as_str().unwrap().into(),
            stderr: spe["stderr"].as_str().unwrap().into(),
        }
    }
}
