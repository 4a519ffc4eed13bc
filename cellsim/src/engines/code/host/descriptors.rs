//! Open files, and the descriptors that name them. A C stream is its descriptor plus one.

use crate::engines::code::files::{Errno, FileKind, FileStatus, HostFiles, OpenMode, SeekableFile};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

/// The most that one SPE, or one process, may print.
pub(crate) const MAX_OUTPUT_BYTES: usize = 64 << 20;
const MAX_TEMPORARIES: usize = 8;
const MAX_TEMPORARY_BYTES: u64 = 8 << 20;

/// Why a call has no result.
pub(crate) enum Refusal {
    Errno(Errno),
    /// The program has failed, or must first be given its input.
    Fault,
}

impl<E: Into<Errno>> From<E> for Refusal {
    fn from(errno: E) -> Refusal {
        Refusal::Errno(errno.into())
    }
}

pub(crate) type Served<T = u32> = Result<T, Refusal>;

/// The contents of a file of `tmpfile`, which never reaches the host.
#[derive(Clone, Default)]
pub(crate) struct Temporary(pub Arc<Vec<u8>>);

impl SeekableFile for Temporary {
    fn read_at(&mut self, position: u64, into: &mut [u8]) -> io::Result<usize> {
        self.0.get(position as usize..).unwrap_or_default().read(into)
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> io::Result<u64> {
        let end = position + bytes.len() as u64;
        self.set_length(end.max(self.0.len() as u64))?;
        Arc::make_mut(&mut self.0)[position as usize..end as usize].copy_from_slice(bytes);
        Ok(end)
    }

    fn set_length(&mut self, bytes: u64) -> io::Result<()> {
        if bytes > MAX_TEMPORARY_BYTES {
            return Err(ErrorKind::StorageFull.into());
        }
        Arc::make_mut(&mut self.0).resize(bytes as usize, 0);
        Ok(())
    }

    fn status(&self) -> io::Result<FileStatus> {
        Ok(FileStatus { bytes: self.0.len() as u64, permissions: 0o600, ..FileStatus::default() })
    }
}

#[derive(Clone)]
pub(crate) enum Target {
    /// It is empty.
    Input,
    /// A context's standard input, which the PPE has yet to hand over.
    AwaitedInput,
    Output,
    Errors,
    /// `/dev/null`.
    Nothing,
    Path(String),
    Temporary(Temporary),
}

/// What the copies of a descriptor share.
#[derive(Clone)]
pub(crate) struct OpenFile {
    pub target: Target,
    pub mode: OpenMode,
    pub position: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Descriptor {
    file: u64,
    /// A stream's state: `feof`, `ferror`, and what `ungetc` has put back, latest last.
    pub at_end: bool,
    pub has_failed: bool,
    pub put_back: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct Descriptors {
    numbered: BTreeMap<u32, Descriptor>,
    files: BTreeMap<u64, OpenFile>,
    /// How many files have been opened, which numbers the next.
    opened: u64,
    /// A call has been given up, and is to be made again once there is input.
    pub wants_input: bool,
}

/// The host's side of the open files. After a restore, each is opened again when it is used.
#[derive(Default)]
pub(crate) struct Handles(BTreeMap<u64, Box<dyn SeekableFile>>);

impl Default for Descriptors {
    fn default() -> Descriptors {
        let mut descriptors = Descriptors {
            numbered: BTreeMap::new(),
            files: BTreeMap::new(),
            opened: 0,
            wants_input: false,
        };
        for (number, target) in (0..).zip([Target::Input, Target::Output, Target::Errors]) {
            descriptors.add(
                number,
                target,
                OpenMode { read: number == 0, write: number > 0, ..OpenMode::default() },
            );
        }
        descriptors
    }
}

impl Descriptors {
    /// Puts `target` in the place of the standard input.
    pub fn set_input(&mut self, target: Target) {
        self.wants_input = false;
        self.files.entry(1).and_modify(|file| file.target = target);
    }

    fn add(&mut self, number: u32, target: Target, mode: OpenMode) -> u64 {
        self.opened += 1;
        self.files.insert(self.opened, OpenFile { target, mode, position: 0 });
        self.numbered.insert(number, Descriptor { file: self.opened, ..Descriptor::default() });
        self.opened
    }

    fn lowest_free(&self, most: u32) -> Result<u32, Errno> {
        (0..most).find(|number| !self.numbered.contains_key(number)).ok_or(Errno::TOO_MANY_FILES)
    }
}

/// The calls on open files, which an SPU's program and a PowerPC program share.
pub(crate) trait FileCalls {
    const MAX_DESCRIPTORS: u32;

    fn parts(&mut self) -> (&mut Descriptors, &mut Handles, Option<&dyn HostFiles>);

    fn print(&mut self, is_errors: bool, bytes: &[u8]) -> Served<()>;

    fn files(&self) -> Result<&dyn HostFiles, Errno>;

    fn descriptor(&mut self, number: u32) -> Result<&mut Descriptor, Errno> {
        self.parts().0.numbered.get_mut(&number).ok_or(Errno::BAD_FILE)
    }

    fn open_file(&mut self, number: u32) -> Result<&mut OpenFile, Errno> {
        let file = self.descriptor(number)?.file;
        self.parts().0.files.get_mut(&file).ok_or(Errno::BAD_FILE)
    }

    /// The contents of an open file. The standard streams have none.
    fn contents(&mut self, number: u32) -> Result<Option<&mut dyn SeekableFile>, Errno> {
        let id = self.descriptor(number)?.file;
        let (descriptors, handles, host) = self.parts();
        let file = descriptors.files.get_mut(&id).ok_or(Errno::BAD_FILE)?;
        Ok(match (&mut file.target, handles.0.entry(id)) {
            (Target::Temporary(temporary), _) => Some(temporary),
            (Target::Path(_), Entry::Occupied(known)) => Some(&mut **known.into_mut()),
            (Target::Path(path), Entry::Vacant(place)) => {
                let again = OpenMode { read: true, truncate: false, exclusive: false, ..file.mode };
                let files = host.ok_or(Errno::BAD_FILE)?;
                Some(&mut **place.insert(files.open_seekable(path, again)?))
            }
            _ => None,
        })
    }

    fn open(&mut self, path: String, mode: OpenMode) -> Served {
        let number = self.parts().0.lowest_free(Self::MAX_DESCRIPTORS)?;
        let handle = self.files()?.open_seekable(&path, mode)?;
        let (descriptors, handles, _) = self.parts();
        handles.0.insert(descriptors.add(number, Target::Path(path), mode), handle);
        Ok(number)
    }

    /// Opens something that is not on the host.
    fn open_own(&mut self, target: Target, mode: OpenMode) -> Served {
        let number = self.parts().0.lowest_free(Self::MAX_DESCRIPTORS)?;
        self.parts().0.add(number, target, mode);
        Ok(number)
    }

    fn open_temporary(&mut self) -> Served {
        let descriptors = self.parts().0;
        let temporaries =
            descriptors.files.values().filter(|own| matches!(own.target, Target::Temporary(_)));
        if temporaries.count() == MAX_TEMPORARIES {
            return Err(Errno::TOO_MANY_FILES.into());
        }
        let mode = OpenMode { read: true, write: true, ..OpenMode::default() };
        self.open_own(Target::Temporary(Temporary::default()), mode)
    }

    fn close(&mut self, number: u32) -> Served {
        let (descriptors, handles, _) = self.parts();
        let file = descriptors.numbered.remove(&number).ok_or(Errno::BAD_FILE)?.file;
        if descriptors.numbered.values().all(|other| other.file != file) {
            descriptors.files.remove(&file);
            handles.0.remove(&file);
        }
        Ok(0)
    }

    /// Gives a file another descriptor: `copy`, or else the lowest that is free.
    fn duplicate(&mut self, number: u32, copy: Option<u32>) -> Served {
        let file = self.descriptor(number)?.file;
        let copy = copy.map_or_else(|| self.parts().0.lowest_free(Self::MAX_DESCRIPTORS), Ok)?;
        if copy >= Self::MAX_DESCRIPTORS {
            return Err(Errno::BAD_FILE.into());
        }
        if copy != number {
            let _ = self.close(copy);
            self.parts().0.numbered.insert(copy, Descriptor { file, ..Descriptor::default() });
        }
        Ok(copy)
    }

    /// Up to `length` bytes from a place in a file, or else from its position, which does not move.
    fn look_at(&mut self, number: u32, place: Option<u64>, length: usize) -> Served<Vec<u8>> {
        let file = self.open_file(number)?;
        let position =
            file.mode.read.then_some(place.unwrap_or(file.position)).ok_or(Errno::BAD_FILE)?;
        if matches!(file.target, Target::AwaitedInput) {
            self.parts().0.wants_input = true;
            return Err(Refusal::Fault);
        }
        let Some(contents) = self.contents(number)? else {
            return if place.is_some() { Err(Errno::CANNOT_SEEK.into()) } else { Ok(Vec::new()) };
        };
        let mut bytes = vec![0; length];
        let count = contents.read_at(position, &mut bytes)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Writes at a place in a file, or else at its position, which then moves.
    fn write(&mut self, number: u32, place: Option<u64>, bytes: &[u8]) -> Served {
        let file = self.open_file(number)?;
        let position =
            file.mode.write.then_some(place.unwrap_or(file.position)).ok_or(Errno::BAD_FILE)?;
        let is_errors = matches!(file.target, Target::Errors);
        let is_nothing = matches!(file.target, Target::Nothing);
        match (self.contents(number)?, place) {
            (Some(_), _) if bytes.is_empty() => {}
            (Some(contents), Some(_)) => _ = contents.write_at(position, bytes)?,
            (Some(contents), None) => {
                self.open_file(number)?.position = contents.write_at(position, bytes)?
            }
            (None, Some(_)) => return Err(Errno::CANNOT_SEEK.into()),
            (None, None) if is_nothing => {}
            (None, None) => self.print(is_errors, bytes)?,
        }
        Ok(bytes.len() as u32)
    }

    /// `whence` is 0 for the start, 1 for the position and 2 for the end.
    fn seek(&mut self, number: u32, offset: i64, whence: u32) -> Served {
        let position = self.open_file(number)?.position;
        let contents = self.contents(number)?.ok_or(Errno::CANNOT_SEEK)?;
        let from = match whence {
            0 => 0,
            1 => position,
            2 => contents.status()?.bytes,
            _ => return Err(Errno::INVALID.into()),
        };
        let position = from.checked_add_signed(offset).ok_or(Errno::INVALID)?;
        i32::try_from(position).or(Err(Errno::OVERFLOW))?;
        self.open_file(number)?.position = position;
        Ok(position as u32)
    }

    fn set_length(&mut self, number: u32, length: u32) -> Served {
        let is_allowed = self.open_file(number)?.mode.write && length as i32 >= 0;
        self.contents(number)?
            .filter(|_| is_allowed)
            .ok_or(Errno::INVALID)?
            .set_length(length.into())?;
        Ok(0)
    }

    fn status(&mut self, number: u32) -> Served<FileStatus> {
        let stream = FileStatus {
            kind: FileKind::Stream,
            permissions: 0o600,
            links: 1,
            ..FileStatus::default()
        };
        Ok(self.contents(number)?.map_or(Ok(stream), |contents| contents.status())?)
    }
}
