//! `stop 0x2100`: C's stdio. Streams hold nothing back, so they mix freely with descriptors.

use super::call::{Call, in_first_word};
use super::descriptors::{FileCalls, Refusal, Served};
use super::folders::PathCalls;
use super::paths::flags_of_mode;
use super::posix::operations;
use super::printf::{self, Arguments};
use super::scanf::{self, Scanned};
use crate::engines::code::files::{Errno, FileChange};

const END_OF_FILE: u32 = u32::MAX;
const MAX_PUT_BACK: usize = 256;
/// `fgets` and `fscanf` first look at this much of a file, and then at more if they need it.
const FIRST_LOOK_BYTES: usize = 256;
const MAX_SCANNED_BYTES: usize = 1 << 20;
const INPUT: u32 = 0;
const OUTPUT: u32 = 1;
const ERRORS: u32 = 2;

operations! {
    CLEARERR = 1, FCLOSE = 2, FEOF = 3, FERROR = 4, FFLUSH = 5, FGETC = 6, FGETPOS = 7, FGETS = 8,
    FILENO = 9, FOPEN = 10, FPUTC = 11, FPUTS = 12, FREAD = 13, FREOPEN = 14, FSEEK = 15,
    FSETPOS = 16, FTELL = 17, FWRITE = 18, GETC = 19, GETCHAR = 20, GETS = 21, PERROR = 22,
    PUTC = 23, PUTCHAR = 24, PUTS = 25, REMOVE = 26, RENAME = 27, REWIND = 28, SETBUF = 29,
    SETVBUF = 30, SYSTEM = 31, TMPFILE = 32, TMPNAM = 33, UNGETC = 34, VFPRINTF = 35, VFSCANF = 36,
    VPRINTF = 37, VSCANF = 38, VSNPRINTF = 39, VSPRINTF = 40, VSSCANF = 41,
}

/// What a call gives when it fails.
pub(super) fn failure(operation: u32) -> u64 {
    match operation {
        FGETS | FOPEN | FREAD | FREOPEN | FWRITE | GETS | TMPFILE | TMPNAM => 0,
        _ => in_first_word(END_OF_FILE),
    }
}

/// What `perror` says.
fn description(errno: u32) -> String {
    String::from(match errno {
        0 => "Success",
        1 => "Operation not permitted",
        2 => "No such file or directory",
        3 => "No such process",
        4 => "Interrupted system call",
        5 => "Input/output error",
        9 => "Bad file descriptor",
        11 => "Resource temporarily unavailable",
        12 => "Cannot allocate memory",
        13 => "Permission denied",
        14 => "Bad address",
        16 => "Device or resource busy",
        17 => "File exists",
        19 => "No such device",
        20 => "Not a directory",
        21 => "Is a directory",
        22 => "Invalid argument",
        24 => "Too many open files",
        25 => "Inappropriate ioctl for device",
        27 => "File too large",
        28 => "No space left on device",
        29 => "Illegal seek",
        30 => "Read-only file system",
        33 => "Numerical argument out of domain",
        34 => "Numerical result out of range",
        36 => "File name too long",
        38 => "Function not implemented",
        39 => "Directory not empty",
        40 => "Too many levels of symbolic links",
        75 => "Value too large for defined data type",
        _ => return format!("Unknown error {}", errno as i32),
    })
}

/// C's streams count from 1, and POSIX's descriptors from 0.
fn number_of(stream: u32) -> u32 {
    stream.wrapping_sub(1)
}

impl Call<'_> {
    pub(super) fn stdio(&mut self, operation: u32) -> Served {
        let [a, b, c, d, e] = self.words();
        match operation {
            FPUTC | PUTC => self.put(number_of(b), &[a as u8]).map(|_| a & 0xff),
            PUTCHAR => self.put(OUTPUT, &[a as u8]).map(|_| a & 0xff),
            FPUTS => self.put(number_of(b), &self.string(a)?),
            PUTS => self.put(OUTPUT, &[self.string(a)?, b"\n".into()].concat()),
            FWRITE => self
                .put(number_of(d), &self.load(a, b.saturating_mul(c))?)
                .map(|count| count / b.max(1)),
            VFPRINTF => self.put(number_of(a), &self.format(b, [c, d])?),
            VPRINTF => self.put(OUTPUT, &self.format(a, [b, c])?),
            VSNPRINTF => self.print_to_string(a, b, &self.format(c, [d, e])?),
            VSPRINTF => self.print_to_string(a, u32::MAX, &self.format(b, [c, d])?),
            PERROR => {
                let prefix = if a == 0 { Vec::new() } else { self.string(a)? };
                let separator = if prefix.is_empty() { "" } else { ": " };
                self.put(
                    ERRORS,
                    &[prefix, format!("{separator}{}\n", description(b)).into()].concat(),
                )
            }
            FGETC | GETC => self.get_byte(number_of(a)),
            GETCHAR => self.get_byte(INPUT),
            FGETS if b as i32 > 0 => self.get_line(number_of(c), a, b - 1, true),
            FGETS => Err(Errno::INVALID.into()),
            GETS => self.get_line(INPUT, a, u32::MAX, false),
            FREAD => {
                let bytes = self.get(number_of(d), self.clamped(b.saturating_mul(c)))?;
                self.store(a, &bytes).map(|()| bytes.len() as u32 / b.max(1))
            }
            UNGETC => self.put_back(number_of(b), a),
            VFSCANF => self.scan_stream(number_of(a), b, [c, d]),
            VSCANF => self.scan_stream(INPUT, a, [b, c]),
            VSSCANF => self.assign(scanf::scan(&self.string(b)?, &self.string(a)?), [c, d]),
            _ => self.manage_stream(operation),
        }
    }

    fn manage_stream(&mut self, operation: u32) -> Served {
        let [a, b, c] = self.words();
        let number = number_of(a);
        match operation {
            FOPEN => self.open_stream(self.path(a)?, b).map(|number| number + 1),
            FREOPEN => self.reopen(a, b, number_of(c)).map(|_| c),
            TMPFILE => self.open_temporary().map(|number| number + 1),
            FCLOSE => self.close(number),
            FFLUSH if a == 0 => Ok(0),
            FFLUSH | SETBUF | SETVBUF => Ok(self.descriptor(number).map(|_| 0)?),
            FILENO => Ok(self.descriptor(number).map(|_| number)?),
            FEOF => Ok(self.descriptor(number)?.at_end.into()),
            FERROR => Ok(self.descriptor(number)?.has_failed.into()),
            CLEARERR | REWIND => {
                let stream = self.descriptor(number)?;
                (stream.at_end, stream.has_failed) = (false, false);
                if operation == REWIND { self.seek_stream(number, 0, 0) } else { Ok(0) }
            }
            FSEEK => self.seek_stream(number, b, c),
            FSETPOS => self.seek_stream(number, self.load_words::<1>(b)?[0], 0),
            FTELL => self.tell(number),
            FGETPOS => {
                self.tell(number).and_then(|position| self.store_words(b, &[position])).map(|()| 0)
            }
            REMOVE => self.remove(&self.path(a)?),
            RENAME => self.change(&self.path(a)?, FileChange::RenameTo(&self.path(b)?)),
            TMPNAM if a == 0 => Ok(0),
            TMPNAM => {
                self.unused_name(b"tmp").and_then(|name| self.store_string(a, &name)).map(|()| a)
            }
            // Without a command, it asks whether there is a shell.
            SYSTEM if a == 0 => Ok(0),
            SYSTEM => Err(Errno::NOT_SERVED.into()),
            _ => self.unknown(operation),
        }
    }

    fn open_stream(&mut self, path: String, mode: u32) -> Served {
        let number = self.open_with_flags(path, flags_of_mode(&self.string(mode)?)?, 0o666)?;
        let mode = self.open_file(number)?.mode;
        if mode.append && !mode.read {
            // Only `ftell` needs this, and the host's files may not seek.
            let _ = self.seek(number, 0, 2);
        }
        Ok(number)
    }

    /// `freopen`. Without a name it opens the same file in another mode.
    fn reopen(&mut self, name: u32, mode: u32, number: u32) -> Served {
        self.descriptor(number)?;
        let path = if name == 0 { self.path_of(number) } else { self.path(name) };
        let opened = path.and_then(|path| self.open_stream(path, mode));
        self.close(number)?;
        let opened = opened?;
        self.duplicate(opened, Some(number)).and(self.close(opened))
    }

    fn tell(&mut self, number: u32) -> Served {
        let position = self.seek(number, 0, 1)?;
        Ok(position.saturating_sub(self.descriptor(number)?.put_back.len() as u32))
    }

    fn seek_stream(&mut self, number: u32, offset: u32, whence: u32) -> Served {
        let unread = if whence == 1 { self.descriptor(number)?.put_back.len() as i64 } else { 0 };
        self.seek(number, i64::from(offset as i32) - unread, whence)?;
        let stream = self.descriptor(number)?;
        (stream.at_end, stream.put_back) = (false, Vec::new());
        Ok(0)
    }

    /// Sets what `ferror` gives, if a transfer failed.
    fn note_failure<T>(&mut self, number: u32, served: Served<T>) -> Served<T> {
        if let (Err(Refusal::Errno(_)), Ok(stream)) = (&served, self.descriptor(number)) {
            stream.has_failed = true;
        }
        served
    }

    fn put(&mut self, number: u32, bytes: &[u8]) -> Served {
        let written = self.write(number, None, bytes);
        self.note_failure(number, written)
    }

    /// The next bytes of a stream, which stay in it.
    fn peek(&mut self, number: u32, length: usize) -> Served<Vec<u8>> {
        let mut bytes: Vec<u8> =
            self.descriptor(number)?.put_back.iter().rev().take(length).copied().collect();
        let more = self.look_at(number, None, length - bytes.len());
        bytes.extend(self.note_failure(number, more)?);
        Ok(bytes)
    }

    /// Passes over bytes that were peeked at. `at_end` says that one more was wanted.
    fn consume(&mut self, number: u32, count: usize, at_end: bool) -> Served<()> {
        let stream = self.descriptor(number)?;
        let unread = count.min(stream.put_back.len());
        stream.put_back.truncate(stream.put_back.len() - unread);
        stream.at_end |= at_end;
        self.open_file(number)?.position += (count - unread) as u64;
        Ok(())
    }

    fn get(&mut self, number: u32, length: usize) -> Served<Vec<u8>> {
        let bytes = self.peek(number, length)?;
        self.consume(number, bytes.len(), bytes.len() < length).map(|()| bytes)
    }

    fn get_byte(&mut self, number: u32) -> Served {
        Ok(self.get(number, 1)?.first().map_or(END_OF_FILE, |byte| u32::from(*byte)))
    }

    fn put_back(&mut self, number: u32, byte: u32) -> Served {
        let stream = self.descriptor(number)?;
        if byte == END_OF_FILE || stream.put_back.len() == MAX_PUT_BACK {
            return Ok(END_OF_FILE);
        }
        stream.put_back.push(byte as u8);
        stream.at_end = false;
        Ok(byte & 0xff)
    }

    fn get_line(&mut self, number: u32, address: u32, most: u32, keeps_end: bool) -> Served {
        let (most, mut length) = (self.clamped(most), FIRST_LOOK_BYTES);
        let (mut line, at_end) = loop {
            let mut bytes = self.peek(number, length.min(most))?;
            if let Some(end) = bytes.iter().position(|byte| *byte == b'\n') {
                bytes.truncate(end + 1);
                break (bytes, false);
            }
            if bytes.len() < length || bytes.len() == most {
                let at_end = bytes.len() < most;
                break (bytes, at_end);
            }
            length *= 4;
        };
        self.consume(number, line.len(), at_end)?;
        if line.is_empty() && at_end {
            return Ok(0);
        }
        line.pop_if(|last| *last == b'\n' && !keeps_end);
        self.store_string(address, &line).map(|()| address)
    }

    fn list(&self, [next, caller_stack]: [u32; 2]) -> Arguments<'_> {
        Arguments { store: &self.cpu.spu.store, next, caller_stack }
    }

    fn format(&self, format: u32, list: [u32; 2]) -> Served<Vec<u8>> {
        let formatted = printf::format(&self.string(format)?, self.list(list))
            .map_err(|why| self.refuse(why))?;
        formatted.counts.iter().try_for_each(|(address, count)| self.store(*address, count))?;
        Ok(formatted.text)
    }

    fn print_to_string(&self, address: u32, room: u32, text: &[u8]) -> Served {
        if let Some(most) = room.checked_sub(1) {
            self.store_string(address, &text[..text.len().min(most as usize)])?;
        }
        Ok(text.len() as u32)
    }

    fn scan_stream(&mut self, number: u32, format: u32, list: [u32; 2]) -> Served {
        let (format, mut length) = (self.string(format)?, FIRST_LOOK_BYTES);
        loop {
            let input = self.peek(number, length)?;
            let scanned = scanf::scan(&format, &input);
            if !scanned.met_end || input.len() < length || length >= MAX_SCANNED_BYTES {
                self.consume(number, scanned.consumed, scanned.met_end && input.len() < length)?;
                return self.assign(scanned, list);
            }
            length *= 4;
        }
    }

    fn assign(&self, scanned: Scanned, list: [u32; 2]) -> Served {
        let mut pointers = self.list(list);
        scanned.values.iter().try_for_each(|value| self.store(pointers.take_word(), value))?;
        Ok(scanned.matched.unwrap_or(END_OF_FILE))
    }
}
