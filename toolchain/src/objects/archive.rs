//! Archives of objects, in the format of GNU ar.

use super::{LinkInput, Object};
use cellsim_files::{Error, Result};
use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use std::borrow::Cow;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_BYTES: usize = 60;
/// A longer name goes in a table of its own.
const SHORT_NAME_BYTES: usize = 15;

/// An archive whose members are read only when they are needed.
pub(crate) struct Archive<'a> {
    name: String,
    members: Vec<LinkInput<'a>>,
    /// Each symbol that is defined, with its member.
    pub index: Vec<(Cow<'a, str>, usize)>,
}

fn damaged(input: &LinkInput, why: impl std::fmt::Display) -> Error {
    Error::input(format!("{}: is a damaged archive ({why}); build it again", input.name))
}

fn parse<'a>(input: &LinkInput<'a>) -> Result<ArchiveFile<'a>> {
    match ArchiveFile::parse(input.bytes).map_err(|why| damaged(input, why))? {
        file if file.is_thin() => Err(Error::input(format!(
            "{}: is a thin archive, which only names its members; build it without ar's `T`",
            input.name
        ))),
        file => Ok(file),
    }
}

fn members<'a>(input: &LinkInput<'a>) -> Result<Vec<(u64, LinkInput<'a>)>> {
    let read = |member: object::Result<ArchiveMember<'a>>| {
        let member = member?;
        let name = String::from_utf8_lossy(member.name());
        Ok((member.file_range().0, LinkInput::new(name, member.data(input.bytes)?)))
    };
    let members: object::Result<_> = parse(input)?.members().map(read).collect();
    members.map_err(|why| damaged(input, why))
}

/// The members of an archive, in order.
pub fn read_archive<'a>(archive: &LinkInput<'a>) -> Result<Vec<LinkInput<'a>>> {
    Ok(members(archive)?.into_iter().map(|(_, member)| member).collect())
}

fn index_of<'a>(members: &[LinkInput<'a>]) -> Result<Vec<(Cow<'a, str>, usize)>> {
    let mut index = Vec::new();
    let objects = members.iter().enumerate().filter(|(_, own)| own.bytes.starts_with(b"\x7fELF"));
    for (number, member) in objects {
        let symbols = Object::read(member.name.clone(), member.bytes)?.symbols.into_iter();
        index.extend(symbols.filter(|own| own.is_exported()).map(|own| (own.name, number)));
    }
    Ok(index)
}

impl<'a> Archive<'a> {
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC) || bytes.starts_with(b"!<thin>\n")
    }

    pub fn read(input: &LinkInput<'a>) -> Result<Archive<'a>> {
        let file = parse(input)?;
        let (starts, members): (Vec<_>, Vec<_>) = members(input)?.into_iter().unzip();
        let member_at = |offset: ArchiveOffset| {
            starts.binary_search(&file.member(offset).ok()?.file_range().0).ok()
        };
        let index = match file.symbols().map_err(|why| damaged(input, why))? {
            None => index_of(&members)?,
            Some(symbols) => symbols
                .map(|symbol| {
                    let symbol = symbol.ok()?;
                    Some((String::from_utf8_lossy(symbol.name()), member_at(symbol.offset())?))
                })
                .collect::<Option<_>>()
                .ok_or_else(|| damaged(input, "its index names no member"))?,
        };
        Ok(Archive { name: input.name.clone(), members, index })
    }

    pub fn member(&self, number: usize) -> Result<Object<'a>> {
        let member = &self.members[number];
        Object::read(format!("{}({})", self.name, member.name), member.bytes)
    }
}

/// Dates and owners are zero, so that the same members always make the same archive.
fn append(file: &mut Vec<u8>, name: &str, bytes: &[u8]) {
    let padding = " ".repeat(16 - name.len());
    let header =
        format!("{name}{padding}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, bytes.len());
    file.extend(header.bytes());
    file.extend(bytes);
    file.resize(file.len().next_multiple_of(2), b'\n');
}

/// An archive of objects, with an index of their symbols. A member's name loses its folders.
pub fn write_archive(members: &[LinkInput]) -> Result<Vec<u8>> {
    let index = index_of(members)?;
    let (mut long_names, mut contents, mut starts) = (String::new(), Vec::new(), Vec::new());
    for member in members {
        let name = member.name.rsplit(['/', '\\', '\n']).next().filter(|name| !name.is_empty());
        let mut name = format!("{}/", name.unwrap_or("_"));
        if name.len() > SHORT_NAME_BYTES + 1 {
            let start = long_names.len();
            long_names.extend([&name, "\n"]);
            name = format!("/{start}");
        }
        starts.push(contents.len());
        append(&mut contents, &name, member.bytes);
    }
    let mut names_member = Vec::new();
    if !long_names.is_empty() {
        append(&mut names_member, "//", long_names.as_bytes());
    }
    let index_bytes = 4 + index.iter().map(|(name, _)| 4 + name.len() + 1).sum::<usize>();
    let first = MAGIC.len() + HEADER_BYTES + index_bytes.next_multiple_of(2) + names_member.len();
    if u32::try_from(first + contents.len()).is_err() {
        return Err(Error::input("the archive is larger than the limit of 4 GiB; split it"));
    }
    let numbers = [index.len()].into_iter().chain(index.iter().map(|(_, at)| first + starts[*at]));
    let mut table: Vec<u8> = numbers.flat_map(|number| (number as u32).to_be_bytes()).collect();
    table.extend(index.iter().flat_map(|(name, _)| name.bytes().chain([0])));
    let mut file = MAGIC.to_vec();
    append(&mut file, "/", &table);
    file.extend(names_member);
    file.extend(contents);
    Ok(file)
}
