//! The same random calls, made by a simulated program and by this test itself.

use crate::common::Scratch;
use crate::script::{FAILED, Script, c99, posix};
use std::ffi::CString;

/// The part of the buffer that each call may fill.
const SLOT: usize = 32;
const NAMES: [&str; 5] = ["a", "b", "d", "d/a", "a/x"];

/// A script, with what the same calls gave here.
struct Both {
    script: Script,
    expected: Vec<(String, (u32, u32))>,
    buffer: Vec<u8>,
    /// The folders of the simulated program and of this one.
    folders: [Scratch; 2],
}

impl Both {
    fn new() -> Both {
        Both {
            script: Script::default(),
            expected: Vec::new(),
            buffer: vec![0; 16384],
            folders: Default::default(),
        }
    }

    fn path(&mut self, name: &str) -> (String, CString) {
        (self.script.string(name), CString::new(self.folders[1].path(name)).unwrap())
    }

    /// The next call's part of each buffer.
    fn slot(&mut self) -> (String, *mut u8) {
        let offset = SLOT * self.expected.len();
        (format!("buffer + {offset}"), self.buffer[offset..offset + SLOT].as_mut_ptr())
    }

    fn expect(&mut self, call: (u32, u32), arguments: &[&dyn ToString], result: (u32, u32)) {
        let arguments: Vec<_> = arguments.iter().map(|own| own.to_string()).collect();
        self.script.call(call, &arguments.iter().map(String::as_str).collect::<Vec<_>>());
        self.expected.push((format!("{call:?} {arguments:?}"), result));
    }

    fn compare(&self) {
        let ran = self.script.run(&["--allow-dir", &self.folders[0].path("")]);
        for (index, (call, expected)) in self.expected.iter().enumerate() {
            let slot = SLOT * index..SLOT * (index + 1);
            let (result, errno) = ran.results[index];
            // Of a pointer, it only matters whether it is null.
            let result = if call == "fgets" { result.min(1) } else { result };
            let got = ((result, errno), &ran.buffer[slot.clone()]);
            assert_eq!(
                got,
                (*expected, &self.buffer[slot]),
                "{call} after {:#?}",
                &self.expected[index.saturating_sub(6)..index]
            );
        }
        for name in NAMES {
            let [ours, linux] =
                self.folders.each_ref().map(|folder| std::fs::read(folder.path(name)).ok());
            assert_eq!(ours, linux, "{name}");
        }
    }
}

fn with_errno(result: impl TryInto<i32>) -> (u32, u32) {
    match result.try_into().unwrap_or(-1) {
        -1 => (FAILED, std::io::Error::last_os_error().raw_os_error().unwrap() as u32),
        result => (result as u32, 0),
    }
}

/// Keeps a descriptor of this process, and gives the number that it has in the simulated one.
fn numbered(open: &mut [i32], descriptor: i32) -> (u32, u32) {
    let Some(free) = open.iter().position(|own| *own == -1).filter(|_| descriptor != -1) else {
        return with_errno(descriptor);
    };
    open[free] = descriptor;
    (free as u32 + 3, 0)
}

#[test]
fn posix_calls_agree() {
    for seed in 0..25 {
        let (mut random, mut both, mut open) =
            (fastrand::Rng::with_seed(seed), Both::new(), [-1; 64]);
        let text = both.script.string("0123456789abcdef");
        for _ in 0..120 {
            let [(name, path), (other_name, other)] =
                [(); 2].map(|()| both.path(NAMES[random.usize(..5)]));
            let (index, length, offset) =
                (random.usize(..4), random.usize(1..16), random.i64(-8..24));
            let (number, own, (slot, buffer)) = (index + 3, open[index], both.slot());
            let (path, other) = (path.as_ptr(), other.as_ptr());
            // SAFETY: the paths and buffers outlive the calls, and the descriptors are this test's.
            unsafe {
                match random.u8(..20) {
                    0..5 => {
                        let flags = [
                            (libc::O_CREAT, 0x40),
                            (libc::O_EXCL, 0x80),
                            (libc::O_TRUNC, 0x200),
                            (libc::O_APPEND, 0x400),
                        ];
                        let access = random.i32(0..3);
                        let chosen = flags.into_iter().filter(|_| random.u8(..5) < 2);
                        let (here, there) = chosen
                            .fold((access, access), |sum, flag| (sum.0 | flag.0, sum.1 | flag.1));
                        let result = numbered(&mut open, libc::open(path, here, 0o644));
                        both.expect(posix::OPEN, &[&name, &there, &0o644], result);
                    }
                    5..8 => {
                        let result = with_errno(libc::write(
                            own,
                            c"0123456789abcdef".as_ptr().cast(),
                            length,
                        ));
                        both.expect(posix::WRITE, &[&number, &text, &length], result);
                    }
                    8..10 => both.expect(
                        posix::READ,
                        &[&number, &slot, &length],
                        with_errno(libc::read(own, buffer.cast(), length)),
                    ),
                    10 => {
                        let result = with_errno(libc::pread(own, buffer.cast(), length, offset));
                        both.expect(posix::PREAD, &[&number, &slot, &length, &offset], result);
                    }
                    // What it means to seek in a folder depends on the file system.
                    11..13 if !std::path::Path::new(&format!("/proc/self/fd/{own}")).is_dir() => {
                        let whence = random.i32(0..3);
                        both.expect(
                            posix::LSEEK,
                            &[&number, &offset, &whence],
                            with_errno(libc::lseek(own, offset, whence)),
                        );
                    }
                    13 => both.expect(
                        posix::FTRUNCATE,
                        &[&number, &length],
                        with_errno(libc::ftruncate(own, length as _)),
                    ),
                    14 => both.expect(posix::DUP, &[&number], numbered(&mut open, libc::dup(own))),
                    15 => both.expect(posix::UNLINK, &[&name], with_errno(libc::unlink(path))),
                    16 if random.bool() => both.expect(
                        posix::MKDIR,
                        &[&name, &0o755],
                        with_errno(libc::mkdir(path, 0o755)),
                    ),
                    16 => both.expect(c99::REMOVE, &[&name], with_errno(libc::remove(path))),
                    17 => both.expect(
                        c99::RENAME,
                        &[&name, &other_name],
                        with_errno(libc::rename(path, other)),
                    ),
                    _ => both.expect(
                        posix::CLOSE,
                        &[&number],
                        with_errno(libc::close(std::mem::replace(&mut open[index], -1))),
                    ),
                }
            }
        }
        // SAFETY: they are this test's, and are not used again.
        open.into_iter().for_each(|own| _ = unsafe { libc::close(own) });
        both.compare();
    }
}

#[test]
fn streams_agree() {
    for seed in 0..12 {
        let (mut random, mut both) = (fastrand::Rng::with_seed(seed), Both::new());
        // One word is longer than the host's first look at a file.
        let contents = format!("12 ab\n\n-7x {}\nend", "y".repeat(300));
        both.folders.iter().for_each(|folder| _ = folder.write("a", &contents));
        let ((name, path), mode) = (both.path("a"), [c"r+", c"w+", c"a+"][seed as usize % 3]);
        let [mode_text, text, format] =
            [mode.to_str().unwrap(), "3 w\n", "%*s%2s"].map(|own| both.script.string(own));
        // SAFETY: the stream is open until the end, and no call fills more than a slot.
        unsafe {
            let file = libc::fopen(path.as_ptr(), mode.as_ptr());
            both.expect(c99::FOPEN, &[&name, &mode_text], (4, 0));
            for _ in 0..80 {
                let ((slot, buffer), length) = (both.slot(), random.usize(2..12));
                let plain = |result: i32| (result as u32, 0);
                match random.u8(..8) {
                    0 => {
                        let (offset, whence) =
                            [(length as i64 - 2, 0), (length as i64, 0), (0, 2)][random.usize(..3)];
                        both.expect(
                            c99::FSEEK,
                            &[&4, &offset, &whence],
                            plain(libc::fseek(file, offset, whence)),
                        );
                    }
                    // C wants a seek between reading and writing.
                    1 => {
                        both.expect(c99::FSEEK, &[&4, &0, &1], plain(libc::fseek(file, 0, 1)));
                        libc::fputs(c"3 w\n".as_ptr(), file);
                        both.expect(c99::FPUTS, &[&text, &4], (4, 0));
                        both.expect(c99::FSEEK, &[&4, &0, &1], plain(libc::fseek(file, 0, 1)));
                    }
                    2 => {
                        let byte = libc::fgetc(file);
                        both.expect(c99::FGETC, &[&4], plain(byte));
                        both.expect(c99::UNGETC, &[&byte, &4], plain(libc::ungetc(byte, file)));
                    }
                    3 | 4 => {
                        let is_end = libc::fgets(buffer.cast(), length as i32, file).is_null();
                        both.script.call(c99::FGETS, &[&slot, &length.to_string(), "4"]);
                        both.expected.push(("fgets".into(), (u32::from(!is_end), 0)));
                    }
                    5 => both.expect(
                        c99::FREAD,
                        &[&slot, &2, &length, &4],
                        plain(libc::fread(buffer.cast(), 2, length, file) as i32),
                    ),
                    _ => {
                        let list = both.script.data(&format!(".long {slot}"));
                        both.expect(
                            c99::VFSCANF,
                            &[&4, &format, &list, &0],
                            plain(libc::fscanf(file, c"%*s%2s".as_ptr(), buffer)),
                        );
                    }
                }
                both.expect(c99::FTELL, &[&4], plain(libc::ftell(file) as i32));
                both.expect(c99::FEOF, &[&4], plain(libc::feof(file)));
            }
            both.expect(c99::FCLOSE, &[&4], with_errno(libc::fclose(file)));
        }
        both.compare();
    }
}

#[test]
fn scanf_agrees() {
    // Each field, with the size of the number that it stores.
    let fields = [
        ("%d", 4),
        ("%i", 4),
        ("%3u", 4),
        ("%x", 4),
        ("%o", 4),
        ("%hd", 2),
        ("%hhi", 1),
        ("%lld", 8),
        ("%f", 4),
        ("%lf", 8),
        ("%15s", 1),
        ("%c", 1),
        (" %c", 1),
        ("%9[a-f0-9]", 1),
        ("%9[^],]", 1),
        ("%*d%n", 4),
        (",%d", 4),
        ("%%%d", 4),
    ];
    let words = [
        "0",
        "-12",
        "+7",
        "0x1F",
        "017",
        "99999999999",
        "-1.5",
        ".25",
        "7e3",
        "0x1.8p1",
        "inf",
        "-INFINITY",
        "abc",
        ",3",
        "%4",
        "",
        "\t",
        "]",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3 {
        let mut both = Both::new();
        for _ in 0..400 {
            let chosen = [(); 2].map(|()| fields[random.usize(..fields.len())]);
            let format = chosen.map(|(field, _)| field).concat();
            let input = [(); 2].map(|()| words[random.usize(..words.len())]).join(" ");
            let ((slot, buffer), [own_input, own_format]) =
                (both.slot(), [&input, &format].map(|own| CString::new(&**own).unwrap()));
            let mut values = [[0u64; 2]; 2];
            // SAFETY: each field stores at most 16 bytes, and the slot has room for both.
            let result = unsafe {
                let result = libc::sscanf(
                    own_input.as_ptr(),
                    own_format.as_ptr(),
                    values[0].as_mut_ptr(),
                    values[1].as_mut_ptr(),
                );
                for (index, (value, (_, size))) in values.iter().zip(chosen).enumerate() {
                    let mut bytes = value.map(u64::to_ne_bytes).concat();
                    if cfg!(target_endian = "little") {
                        bytes[..size].reverse();
                    }
                    buffer.add(16 * index).copy_from(bytes.as_ptr(), 16);
                }
                result
            };
            let [input_label, format_label] = [&input, &format].map(|own| both.script.string(own));
            let list = both.script.data(&format!(".long {slot}, 0, 0, 0, {slot} + 16"));
            both.script.call(c99::VSSCANF, &[&input_label, &format_label, &list, "0"]);
            both.expected.push((format!("{input:?} {format:?}"), (result as u32, 0)));
        }
        both.compare();
    }
}
