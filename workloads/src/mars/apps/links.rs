//! Inverted index. Pages are read as the HTML standard's tokenizer reads them.

use super::references::{self, References};
use crate::mars::{Buffer, Bytes, Chunk, Cut, Emitter, MapReduce, Str, Values};
use cellsim_core::program::*;

/// A set of HTML's white space and some more bytes.
macro_rules! spaces_and {
    ($($byte:literal),*) => {
        Bytes::within(&[(b'\t', b'\n'), (0x0c, b'\r'), (b' ', b' '), $(($byte, $byte)),*])
    };
}

macro_rules! any_of {
    ($($byte:literal),*) => { Bytes::within(&[$(($byte, $byte)),*]) };
}

const SPACES: Bytes = spaces_and!();
const GAP: Bytes = spaces_and!(b'/');
const TAG_NAME_END: Bytes = spaces_and!(b'/', b'>');
const ATTRIBUTE_NAME_END: Bytes = spaces_and!(b'/', b'=', b'>');
/// A quote, where a value in it ends, and where the reading of a link in it pauses.
const QUOTES: [(u8, Bytes, Bytes); 2] = [
    (b'"', any_of!(b'"'), any_of!(b'"', b'&', b'\r')),
    (b'\'', any_of!(b'\''), any_of!(b'\'', b'&', b'\r')),
];

/// The elements whose content is text, up to their end tag. The last has none.
pub(in crate::mars) const TEXT_ELEMENTS: &str =
    "script style title textarea iframe noframes noembed xmp plaintext";
/// Within these, as in XML, every element holds markup.
pub(in crate::mars) const FOREIGN_ELEMENTS: &str = "svg math";
/// These end any such element that was left open.
pub(in crate::mars) const HTML_ONLY_ELEMENTS: &str = "b big blockquote body br center code dd div dl dt em embed h1 \
    h2 h3 h4 h5 h6 head hr i img li listing menu meta nobr ol p pre ruby s small span strong strike sub sup table tt u \
    ul var";

/// Maps each `href` of an `<a>` to its file, and reduces to a link's files, each with its count.
pub(in crate::mars) struct InvertedIndex {
    files: u32,
    has_xml: bool,
}

impl InvertedIndex {
    /// `is_xml` has an entry for each file.
    pub fn of(is_xml: &[bool]) -> InvertedIndex {
        InvertedIndex { files: is_xml.len() as u32, has_xml: is_xml.contains(&true) }
    }

    /// A byte for each file that says whether it is XML, and the character references if any may occur.
    pub fn table(files: &[Vec<u8>], is_xml: &[bool]) -> Vec<u8> {
        let mut table: Vec<u8> = is_xml.iter().map(|flag| u8::from(*flag)).collect();
        table.resize(table.len().next_multiple_of(16), 0);
        if files.iter().any(|file| memchr::memchr(b'&', file).is_some()) {
            table.extend(references::table());
        }
        table
    }
}

impl MapReduce for InvertedIndex {
    const CODE_BYTES: u32 = 24 * 1024;

    /// Only from a file's start can one tell whether a tag lies in a comment or a script.
    fn cut(&self) -> Cut {
        Cut::BetweenFiles
    }

    async fn map<'a, S: Spe>(&self, chunk: &mut Chunk<'a, S>, out: &mut Emitter<'a, S>) {
        let (spe, table, file) = (chunk.spe(), chunk.table_address(), chunk.file());
        let references = References::at(table + self.files.next_multiple_of(16));
        let is_xml = self.has_xml && {
            let flags = references.fetch(table + (file & !15), 16).await;
            spe.unlikely((flags + (file & 15)).load_byte(0).is_nonzero())
        };
        let mut page = Page {
            link: out.buffer(),
            chunk,
            out,
            references,
            is_xml,
            foreign_depth: spe.scalar(0),
        };
        while page.markup().await.is_some() {
            spe.jump();
        }
    }

    async fn reduce<'a, S: Spe>(
        &self,
        link: Str<'a, S>,
        files: &mut Values<'a, S>,
        out: &mut Emitter<'a, S>,
    ) {
        let (spe, mut posting) = (out.spe(), out.small_buffer(8));
        let mut next = files.next().await.map(Str::number);
        while let Some(file) = next {
            let mut count = spe.scalar(0);
            while next.is_some_and(|next| spe.unlikely(next.eq(file))) {
                count += 1;
                next = files.next().await.map(Str::number);
            }
            out.emit(link, posting.clear().push_word(file).push_word(count).text()).await;
            spe.jump();
        }
    }
}

/// Whether `text` starts with all of `name`, in either case.
fn is_named<S: Spe>(text: Str<'_, S>, name: &'static [u8], ends: Bytes) -> bool {
    let length = name.len() as u32;
    text.starts_with_folded(name)
        && text.len().cpu().likely(ends.contains(text.byte(length)) & text.len().gt(length))
}

/// Which of `names` it is.
fn among<S: Spe>(name: Str<'_, S>, names: &'static str) -> Option<&'static str> {
    let fits = |own: &&str| name.len().cpu().unlikely(name.len().eq(own.len() as u32));
    names.split(' ').filter(fits).find(|own| name.starts_with_folded(own.as_bytes()))
}

fn is<S: Spe>(byte: Scalar<'_, S>, wanted: u8) -> bool {
    byte.cpu().unlikely(byte.eq(u32::from(wanted)))
}

/// Its methods give `None` at the end of the file.
struct Page<'c, 'a, S: Spe> {
    chunk: &'c mut Chunk<'a, S>,
    out: &'c mut Emitter<'a, S>,
    link: Buffer<'a, S>,
    references: References<'a, S>,
    is_xml: bool,
    /// How many `<svg>` and `<math>` are open.
    foreign_depth: Scalar<'a, S>,
}

impl<'a, S: Spe> Page<'_, 'a, S> {
    fn is_foreign(&self) -> bool {
        self.is_xml || self.chunk.spe().unlikely(self.foreign_depth.is_nonzero())
    }

    /// Reads the next tag, comment or declaration.
    async fn markup(&mut self) -> Option<()> {
        self.chunk.skip_to(any_of!(b'<')).await?;
        self.chunk.advance(1);
        let (spe, text) = (self.chunk.spe(), self.chunk.peek(12).await);
        let is_end = is(text.byte(0), b'/');
        let name = text.skip(u32::from(is_end));
        if spe.likely(Bytes::LETTERS.contains(name.byte(0)) & !name.is_empty()) {
            return self.tag(name.take(name.position(TAG_NAME_END)), is_end).await;
        }
        if text.starts_with_folded(b"!--") {
            self.chunk.advance(3);
            let start = self.chunk.peek(2).await;
            if !start.starts_with_folded(b">") && !start.starts_with_folded(b"->") {
                self.skip_past(any_of!(b'-'), &[b"-->", b"--!>"]).await?;
            }
        } else if self.is_foreign() && text.starts_with_folded(b"![cdata[") {
            self.skip_past(any_of!(b']'), &[b"]]>"]).await?;
        } else if spe.unlikely(any_of!(b'!', b'/', b'?').contains(text.byte(0))) {
            self.chunk.skip_to(any_of!(b'>')).await?;
        }
        Some(())
    }

    async fn tag(&mut self, name: Str<'a, S>, is_end: bool) -> Option<()> {
        let (spe, is_foreign) = (self.chunk.spe(), self.is_foreign());
        let is_long = spe.unlikely(name.len().ge(3));
        let is_anchor = !is_end && !is_long && among(name, "a").is_some();
        let is_boundary = is_long && among(name, FOREIGN_ELEMENTS).is_some();
        let text_element =
            (is_long && !is_end && !is_foreign).then(|| among(name, TEXT_ELEMENTS)).flatten();
        if is_foreign && !self.is_xml && among(name, HTML_ONLY_ELEMENTS).is_some() {
            self.foreign_depth = spe.scalar(0);
        }
        self.chunk.advance(u32::from(is_end));
        self.chunk.skip_to(TAG_NAME_END).await?;
        let is_empty = self.attributes(is_anchor).await?;
        match text_element {
            Some("plaintext") => return None,
            Some("script") => self.skip_script().await?,
            Some(element) => self.skip_text(element).await?,
            None if is_boundary && is_end => self.foreign_depth = self.foreign_depth.max(1) - 1,
            None if is_boundary && !is_empty => self.foreign_depth += 1,
            None => {}
        }
        Some(())
    }

    /// Passes the next of `ends`, which all start with `first`.
    async fn skip_past(&mut self, first: Bytes, ends: &[&'static [u8]]) -> Option<()> {
        loop {
            self.chunk.skip_to(first).await?;
            let text = self.chunk.peek(4).await;
            if let Some(end) = ends.iter().find(|end| text.starts_with_folded(end)) {
                self.chunk.advance(end.len() as u32);
                return Some(());
            }
            self.chunk.advance(1);
            self.chunk.spe().jump();
        }
    }

    /// Goes to the end tag of `element`.
    async fn skip_text(&mut self, element: &'static str) -> Option<()> {
        loop {
            self.chunk.skip_to(any_of!(b'<')).await?;
            let text = self.chunk.peek(12).await;
            if text.starts_with_folded(b"</")
                && is_named(text.skip(2), element.as_bytes(), TAG_NAME_END)
            {
                return Some(());
            }
            self.chunk.advance(1);
            self.chunk.spe().jump();
        }
    }

    /// Goes to a script's end tag. Within `<!--`, a script may write another, whose end tag is not its own.
    async fn skip_script(&mut self) -> Option<()> {
        let (mut is_escaped, mut is_nested) = (false, false);
        loop {
            self.chunk
                .skip_to(if is_escaped { any_of!(b'<', b'-') } else { any_of!(b'<') })
                .await?;
            let text = self.chunk.peek(9).await;
            if is_named(text, b"</script", TAG_NAME_END) && !std::mem::take(&mut is_nested) {
                return Some(());
            } else if !is_escaped {
                is_escaped = text.starts_with_folded(b"<!--");
            } else if text.starts_with_folded(b"-->") {
                (is_escaped, is_nested) = (false, false);
            } else {
                is_nested |= is_named(text, b"<script", TAG_NAME_END);
            }
            self.chunk.advance(1);
            self.chunk.spe().jump();
        }
    }

    /// Reads to the end of a tag, and tells whether that is `/>`. Only the first `href` counts, and
    /// only if the tag ends.
    async fn attributes(&mut self, is_anchor: bool) -> Option<bool> {
        let (spe, mut has_link, mut is_empty) = (self.chunk.spe(), false, false);
        loop {
            let first = self.chunk.skip_to(!SPACES).await?;
            if is(first, b'>') {
                break;
            } else if spe.unlikely(GAP.contains(first)) {
                self.chunk.advance(1);
                is_empty = self.chunk.peek(1).await.starts_with_folded(b">");
            } else {
                let is_link = is_anchor
                    && !has_link
                    && is_named(self.chunk.peek(5).await, b"href", ATTRIBUTE_NAME_END);
                has_link |= is_link;
                self.attribute(is_link).await?;
            }
            spe.jump();
        }
        if has_link {
            self.out.emit_number(self.link.text(), self.chunk.file()).await;
            self.link.clear();
        }
        Some(is_empty)
    }

    async fn attribute(&mut self, is_link: bool) -> Option<()> {
        self.chunk.advance(1);
        self.chunk.skip_to(ATTRIBUTE_NAME_END).await?;
        if !is(self.chunk.skip_to(!SPACES).await?, b'=') {
            return Some(());
        }
        self.chunk.advance(1);
        let first = self.chunk.skip_to(!SPACES).await?;
        let quote = QUOTES.into_iter().find(|(quote, ..)| is(first, *quote));
        let (_, end, pause) = quote.unwrap_or((0, spaces_and!(b'>'), spaces_and!(b'>', b'&')));
        self.chunk.advance(u32::from(quote.is_some()));
        if is_link {
            self.take_link(end, pause).await?;
        } else {
            self.chunk.skip_to(end).await?;
        }
        self.chunk.advance(u32::from(quote.is_some()));
        Some(())
    }

    async fn take_link(&mut self, end: Bytes, pause: Bytes) -> Option<()> {
        let spe = self.chunk.spe();
        loop {
            self.link.push(self.chunk.take_until(pause).await);
            let byte = self.chunk.skip_to(pause).await?;
            if spe.likely(end.contains(byte)) {
                return Some(());
            }
            self.chunk.advance(1);
            if is(byte, b'&') {
                self.references.decode(self.chunk, &mut self.link).await;
            } else if !self.chunk.peek(1).await.starts_with_folded(b"\n") {
                // Every line end is a line feed.
                self.link.push_byte(u32::from(b'\n'));
            }
            spe.jump();
        }
    }
}
