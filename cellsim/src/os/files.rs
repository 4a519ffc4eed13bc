//! The calls on files and folders.

use super::call::{Call, Outcome};
use super::dispatch::USER;
use crate::FaultKind;
use crate::check::footprint::Use;
use crate::engines::code::files::{Errno, FileChange, FileStatus, HostFiles, OpenMode};
use crate::engines::code::host::descriptors::{
    Descriptors, FileCalls, Handles, MAX_OUTPUT_BYTES, Refusal, Served, Target, Temporary,
};
use crate::engines::code::host::folders::{
    FLAGS_OF_CREAT, Folders, MAX_PATH_BYTES, PathCalls, mode_of,
};
use crate::machine::mapping::Rights;

/// What `getcwd` calls the folder in which the program was started. No path of the host is shown.
const FIRST_FOLDER: &str = "/cwd";
/// How the names of `tmpfile` start. It removes them at once, so they need not reach the host.
const TEMPORARY: &str = "/tmp/tmpfile_";
/// In place of a folder's descriptor.
const WORKING_FOLDER: u32 = -100i32 as u32;
const NO_FOLLOW: u64 = 0x100;
const IS_FOLDER: u64 = 0x200;
/// `TIOCGWINSZ`, by which the C library tells a terminal.
const WINDOW_SIZE: u32 = 0x4008_7468;
/// One call moves no more.
const MOST_BYTES: u64 = 1 << 26;

/// A length that is too great must be refused, not cut to its low bits.
fn saturated(length: u64) -> u32 {
    length.try_into().unwrap_or(u32::MAX)
}

impl FileCalls for Call<'_> {
    const MAX_DESCRIPTORS: u32 = 512;

    fn parts(&mut self) -> (&mut Descriptors, &mut Handles, Option<&dyn HostFiles>) {
        (&mut self.linux.descriptors, self.handles, self.linux.process.files.as_deref())
    }

    fn print(&mut self, is_errors: bool, bytes: &[u8]) -> Served<()> {
        self.linux.printed[usize::from(is_errors)].extend(bytes);
        self.linux
            .process
            .host
            .iter()
            .for_each(|host| host.printed(1 + u8::from(is_errors), bytes));
        if self.linux.printed.iter().map(|log| log.len()).sum::<usize>() <= MAX_OUTPUT_BYTES {
            return Ok(());
        }
        let why = format!(
            "the program has printed more than {} MiB; look for an endless loop, or write to a file",
            MAX_OUTPUT_BYTES >> 20
        );
        Err(self.refuse(FaultKind::SystemCall, why))
    }

    fn files(&self) -> Result<&dyn HostFiles, Errno> {
        self.linux.process.files.as_deref().ok_or(Errno::DENIED)
    }
}

impl PathCalls for Call<'_> {
    fn folders(&self) -> &Folders {
        &self.linux.folders
    }

    fn folders_mut(&mut self) -> &mut Folders {
        &mut self.linux.folders
    }
}

/// Numbers, each with its size in bytes.
fn packed(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|(value, size)| value.to_be_bytes().into_iter().skip(8 - size)).collect()
}

impl Call<'_> {
    pub(super) fn file_call(&mut self, number: u64) -> Option<Outcome> {
        let served = self.descriptor_call(number).or_else(|| self.path_call(number).transpose())?;
        Some(served.map(|value| Some(value.into())))
    }

    fn descriptor_call(&mut self, number: u64) -> Option<Served> {
        let ([file, second, third], [_, b, c, d, e, f]) = (self.words(), self.arguments);
        let is_wide = self.linux.word_bytes() == 8;
        // A 32-bit program passes 64 bits in an odd and an even register.
        let place = Some(if is_wide { d } else { e << 32 | f });
        Some(match number {
            3 => self.read(file, None, &[(b, c)]),
            4 => self.write_out(file, None, &[(b, c)]),
            179 => self.read(file, place, &[(b, c)]),
            180 => self.write_out(file, place, &[(b, c)]),
            145 => self.buffers(b, c).and_then(|buffers| self.read(file, None, &buffers)),
            146 => self.buffers(b, c).and_then(|buffers| self.write_out(file, None, &buffers)),
            6 => self.close(file),
            19 => self.seek(file, if is_wide { b as i64 } else { (b as i32).into() }, third),
            140 => self.seek(file, (b << 32 | u64::from(third)) as i64, e as u32).and_then(|at| {
                Ok(self.linux.store(d, &u64::from(at).to_be_bytes()).map(|()| 0)?)
            }),
            41 => self.duplicate(file, None),
            63 | 316 => self.duplicate(file, Some(second)),
            // fcntl: F_DUPFD, and F_GETFL
            55 | 204 if second == 0 || second == 1030 => self.duplicate(file, None),
            55 | 204 if second == 3 => {
                let mode = self.open_file(file).map(|own| own.mode).map_err(Refusal::from);
                mode.map(|mode| u32::from(mode.write) << u32::from(mode.read))
            }
            54 => self.ioctl(file, second, c),
            93 => self.set_length(file, saturated(b)),
            194 => self.set_length(file, saturated(c << 32 | d)),
            108 => self.status(file).and_then(|status| self.store_stat(b, status)),
            202 => self.read_folder(file, b, third as usize),
            // Locks, owners, modes and flushes of an open file.
            55 | 94 | 95 | 118 | 143 | 148 | 204 => {
                self.descriptor(file).map(|_| 0).map_err(Into::into)
            }
            36 => Ok(0),
            60 => Ok(std::mem::replace(&mut self.linux.folders.umask, file & 0o777)),
            _ => return None,
        })
    }

    fn path_call(&mut self, number: u64) -> Served<Option<u32>> {
        // The calls that end in `at` start with a folder, and are otherwise like the older ones.
        let is_at = matches!(number, 286 | 287 | 291 | 292 | 296 | 298 | 383);
        let folder = if is_at { self.arguments[0] as u32 } else { WORKING_FOLDER };
        let [a, b, c, d] = std::array::from_fn(|index| self.arguments[index + usize::from(is_at)]);
        let first = |call: &mut Self| call.path(folder, a);
        let changed =
            |call: &mut Self, change| first(call).and_then(|path| call.change(&path, change));
        Ok(Some(match number {
            5 | 286 => self.open_named(folder, a, b as u32, c as u32)?,
            8 => self.open_named(folder, a, FLAGS_OF_CREAT, b as u32)?,
            10 if first(self)?.starts_with(TEMPORARY) => 0,
            292 if b & IS_FOLDER != 0 => changed(self, FileChange::RemoveFolder)?,
            10 | 292 => changed(self, FileChange::Remove)?,
            40 => changed(self, FileChange::RemoveFolder)?,
            39 | 287 => changed(self, FileChange::MakeFolder)?,
            15 => changed(self, FileChange::Permissions(b as u32 & 0o777))?,
            38 | 9 => {
                let (old, new) = (first(self)?, self.path(folder, b)?);
                match number {
                    38 => self.change(&old, FileChange::RenameTo(&new))?,
                    _ => self.change(&new, FileChange::LinkTo(&old))?,
                }
            }
            83 => {
                let (text, path) = (self.string(a)?, self.path(folder, b)?);
                self.change(&path, FileChange::PointTo(&String::from_utf8_lossy(&text)))?
            }
            85 | 296 => {
                let text = first(self).and_then(|path| Ok(self.files()?.read_link(&path)?))?;
                let text = &text.as_bytes()[..text.len().min(c as usize)];
                self.linux.store(b, text).map(|()| text.len() as u32)?
            }
            12 => first(self).and_then(|path| self.change_folder(&path))?,
            33 | 298 => first(self).and_then(|path| self.access(&path, b as u32))?,
            92 | 193 => first(self).and_then(|path| {
                self.truncate(path, saturated(if number == 92 { b } else { c << 32 | d }))
            })?,
            106 | 107 | 291 => {
                let follows = number == 106 || number == 291 && c & NO_FOLLOW == 0;
                self.status_at(folder, a, follows).and_then(|status| self.store_stat(b, status))?
            }
            383 => self
                .status_at(folder, a, b & NO_FOLLOW == 0)
                .and_then(|status| self.store_statx(d, status))?,
            182 => {
                let inside = self.resolved(b".")?;
                let path =
                    format!("{FIRST_FOLDER}/{inside}").trim_end_matches("/.").to_string() + "\0";
                (path.len() as u64 <= b).then_some(()).ok_or(Errno::OUT_OF_RANGE)?;
                self.linux.store(a, path.as_bytes()).map(|()| path.len() as u32)?
            }
            // Owners and times are not kept.
            16 | 181 | 251 | 304 => 0,
            _ => return Ok(None),
        }))
    }

    fn string(&mut self, address: u64) -> Served<Vec<u8>> {
        let bytes = self.linux.peek(address, MAX_PATH_BYTES + 1);
        let length = bytes.iter().position(|byte| *byte == 0).ok_or(Errno::NAME_TOO_LONG)?;
        self.linux.reach(address, length + 1, Use::Load)?;
        Ok(bytes[..length].into())
    }

    fn path(&mut self, folder: u32, address: u64) -> Served<String> {
        let name = self.string(address)?;
        let text = String::from_utf8_lossy(&name);
        Ok(match text.strip_prefix(FIRST_FOLDER) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
            _ if folder == WORKING_FOLDER || text.starts_with('/') => self.resolved(&name)?,
            _ => format!("{}/{text}", self.path_of(folder)?),
        })
    }

    fn open_named(&mut self, folder: u32, name: u64, flags: u32, permissions: u32) -> Served {
        let path = self.path(folder, name)?;
        let text = |bytes: Vec<u8>| Target::Temporary(Temporary(bytes.into()));
        let (target, write) = match path.as_str() {
            "/dev/null" => (Target::Nothing, true),
            "/dev/stdin" => (Target::Input, false),
            "/dev/stdout" | "/dev/tty" => (Target::Output, true),
            "/dev/stderr" => (Target::Errors, true),
            "/dev/random" | "/dev/urandom" => (text(self.noise(1 << 20)), false),
            "/proc/cpuinfo" => (text(self.cpuinfo().into()), false),
            _ if path.starts_with(TEMPORARY) => return self.open_temporary(),
            _ => {
                let opened = self.open_with_flags(path.clone(), flags, permissions);
                if matches!(opened, Err(Refusal::Errno(Errno::DENIED)))
                    && !path.starts_with("/etc/")
                {
                    let why = format!(
                        "the program may not open {path:?}; it reaches only the current folder, and those given with --allow-dir"
                    );
                    self.linux.warn_once(&path, why);
                }
                return opened;
            }
        };
        self.open_own(target, OpenMode { read: true, write, ..OpenMode::default() })
    }

    fn cpuinfo(&self) -> String {
        let (megahertz, timebase) =
            (self.linux.machine.clock.core_ghz * 1e3, self.timebase_hertz());
        let processor = |number| {
            format!(
                "processor\t: {number}\ncpu\t\t: Cell Broadband Engine, altivec supported\nclock\t\t: {megahertz:.6}MHz\n\n"
            )
        };
        format!("{}{}timebase\t: {timebase}\nplatform\t: Cell\n", processor(0), processor(1))
    }

    /// A list of `struct iovec`.
    fn buffers(&mut self, list: u64, count: u64) -> Served<Vec<(u64, u64)>> {
        let width = self.linux.word_bytes();
        (count <= 1024).then_some(()).ok_or(Errno::INVALID)?;
        let entry = |index| {
            Ok(self.linux.load_numbers::<2>(list + 2 * index * width as u64, width)?.into())
        };
        (0..count).map(entry).collect()
    }

    fn read(&mut self, file: u32, place: Option<u64>, buffers: &[(u64, u64)]) -> Served {
        let length =
            buffers.iter().map(|own| own.1.min(MOST_BYTES)).sum::<u64>().min(MOST_BYTES) as usize;
        let is_input = matches!(self.open_file(file)?.target, Target::Input);
        let mut bytes = self.look_at(file, place, length)?;
        if let Some(host) = self.linux.process.host.as_ref().filter(|_| is_input) {
            bytes.resize(length, 0);
            let count = host.read_input(self.linux.input_position, &mut bytes);
            bytes.truncate(count);
            self.linux.input_position += bytes.len() as u64;
        }
        let mut rest = &bytes[..];
        for (address, room) in buffers {
            let (own, later) = rest.split_at(rest.len().min(*room as usize));
            self.linux.store(*address, own)?;
            rest = later;
        }
        if place.is_none() {
            self.open_file(file)?.position += bytes.len() as u64;
        }
        self.charge_copy(bytes.len());
        Ok(bytes.len() as u32)
    }

    fn write_out(&mut self, file: u32, place: Option<u64>, buffers: &[(u64, u64)]) -> Served {
        let mut bytes = Vec::new();
        for &(address, length) in buffers {
            let length = length.min(MOST_BYTES - bytes.len() as u64);
            if let Some(at) = self
                .linux
                .regions
                .first_denied(address..address.saturating_add(length), Rights::READ)
            {
                let why = format!(
                    "a write fails with EFAULT, because its buffer reaches {at:#x}, which is no part of main memory that is mapped; check its address and size"
                );
                self.linux.warn_once("write", why);
            }
            bytes.extend(self.linux.load(address, length as usize)?);
        }
        self.charge_copy(bytes.len());
        self.write(file, place, &bytes)
    }

    /// Standard output is a terminal, so that a fault loses no line that was printed before it.
    fn ioctl(&mut self, file: u32, request: u32, address: u64) -> Served {
        let is_terminal = matches!(self.open_file(file)?.target, Target::Output | Target::Errors);
        (is_terminal && request == WINDOW_SIZE).then_some(()).ok_or(Errno::NOT_A_TERMINAL)?;
        Ok(self.linux.store(address, &packed(&[(24, 2), (80, 2), (0, 4)])).map(|()| 0)?)
    }

    /// An empty name stands for the descriptor itself.
    fn status_at(&mut self, folder: u32, name: u64, follows: bool) -> Served<FileStatus> {
        if folder != WORKING_FOLDER && self.string(name)?.is_empty() {
            return self.status(folder);
        }
        let path = self.path(folder, name)?;
        Ok(self.files()?.status(&path, follows)?)
    }

    /// The `struct stat` of a 64-bit program. A 32-bit one uses `statx`.
    fn store_stat(&mut self, address: u64, own: FileStatus) -> Served {
        let user = (USER.into(), 4);
        let names = [
            (1, 8),
            (own.identity, 8),
            (own.links, 8),
            (mode_of(&own).into(), 4),
            user,
            user,
            (0, 4),
        ];
        let sizes = [0, own.bytes, 4096, own.bytes.div_ceil(512)].map(|value| (value, 8));
        let times = [(own.modified, 8), (0, 8)].repeat(3);
        Ok(self
            .linux
            .store(address, &packed(&[&names[..], &sizes, &times].concat()))
            .map(|()| 0)?)
    }

    fn store_statx(&mut self, address: u64, own: FileStatus) -> Served {
        let (user, mode) = ((USER.into(), 4), (u64::from(mode_of(&own)) << 16, 4));
        let names = [(0x7ff, 4), (4096, 4), (0, 8), (own.links, 4), user, user, mode];
        let sizes = [own.identity, own.bytes, own.bytes.div_ceil(512), 0].map(|value| (value, 8));
        let times = [(own.modified, 8), (0, 8)].repeat(4);
        let fields = [&names[..], &sizes, &times, &[(0, 8), (1, 8)]].concat();
        Ok(self.linux.store(address, &packed(&fields)).map(|()| 0)?)
    }

    /// `getdents64`. A folder's position counts its names.
    fn read_folder(&mut self, file: u32, address: u64, room: usize) -> Served {
        let (path, mut position) = (self.path_of(file)?, self.open_file(file)?.position);
        let mut entries = Vec::new();
        for name in self.names_in(&path)?.into_iter().skip(position as usize) {
            let length = (20 + name.len()).next_multiple_of(8);
            if entries.len() + length > room {
                break;
            }
            let status = self.files()?.status(&format!("{path}/{name}"), false);
            let kind = status.map_or(0, |status| mode_of(&status) >> 12);
            position += 1;
            entries.extend(packed(&[
                (position, 8),
                (position, 8),
                (length as u64, 2),
                (kind.into(), 1),
            ]));
            entries.extend(name.bytes().chain(std::iter::repeat(0)).take(length - 19));
        }
        self.linux.store(address, &entries)?;
        self.open_file(file)?.position = position;
        Ok(entries.len() as u32)
    }
}
