//! Links against html5ever's tokenizer.

use super::applications::check;
use super::jumble;
use fastrand::Rng;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, StartTag, Token, TokenSink, TokenSinkResult, Tokenizer};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Links(RefCell<Vec<String>>);

impl TokenSink for Links {
    type Handle = ();

    /// It switches states as the standard's tree builder does.
    fn process_token(&self, token: Token, _: u64) -> TokenSinkResult<()> {
        let Token::TagToken(tag) = token else { return TokenSinkResult::Continue };
        match &*tag.name {
            _ if tag.kind != StartTag => {}
            "title" | "textarea" => return TokenSinkResult::RawData(RawKind::Rcdata),
            "style" | "xmp" | "iframe" | "noembed" | "noframes" => {
                return TokenSinkResult::RawData(RawKind::Rawtext);
            }
            "script" => return TokenSinkResult::RawData(RawKind::ScriptData),
            "plaintext" => return TokenSinkResult::Plaintext,
            "a" => {
                let href = tag.attrs.iter().find(|own| &*own.name.local == "href");
                self.0.borrow_mut().extend(href.map(|href| href.value.to_string()));
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

fn links_of(page: &str) -> Vec<String> {
    let (tokenizer, input) =
        (Tokenizer::new(Links::default(), Default::default()), BufferQueue::default());
    input.push_back(page.into());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.take()
}

/// Checks both frameworks, and gives the number of links.
fn check_pages(
    random: &mut Rng,
    pages: &[String],
    links_of: impl Fn(&str) -> Vec<String>,
) -> usize {
    let (mut index, mut count) = (BTreeMap::<_, BTreeSet<_>>::new(), 0);
    for (file, page) in pages.iter().enumerate() {
        for link in links_of(page) {
            index.entry(link).or_default().insert(file);
            count += 1;
        }
    }
    let row = |(link, files): (String, BTreeSet<usize>)| {
        let link = link.replace('\t', "%09").replace('\n', "%0A").replace('\r', "%0D");
        files.iter().fold(link, |row, file| format!("{row}\t{file}")) + "\n"
    };
    let expected: String = index.into_iter().map(row).collect();
    assert_eq!(check(random, &["inverted-index"], pages, &expected)["links"], count);
    count
}

#[test]
fn any_markup_gives_the_links_of_the_standards_tokenizer() {
    let common = "<a href=x>|<a href=\"y\">|<A HREF='|<a |<a href=|href|=|\"|'|>|>|<|</| |/|z|\r\n|\r|\x0b|\x0c|é";
    let kinds = [
        "<!--|-->|--!>|-|!|<!|<?|<![CDATA[|]]>|<!DOCTYPE |</a ",
        "<script>|<script|</script|</SCRIPT>|</scripts|<!--|-->|-",
        "<title>|</title|<textarea/>|</textarea>|<style |</style>|<xmp>|</xmp>|<iframe>|</iframe |<noscript>|<plaintext",
        "&|&amp;|&amp|&copy|&not|in;|;|&#|&#x|1|5|0|A|&#150;|&#xD800|&#x110000|&acE;|&CounterClockwiseContourIntegral;",
    ];
    let mut links = 0;
    for (seed, kind) in (0..80).zip(kinds.iter().cycle()) {
        let (random, pieces) =
            (&mut Rng::with_seed(seed), Vec::from_iter(common.split('|').chain(kind.split('|'))));
        let pages: Vec<_> = (0..40).map(|_| jumble(random, &pieces, 80)).collect();
        links += check_pages(random, &pages, links_of);
    }
    assert!(links > 5000, "{links}");
}

#[test]
fn every_named_character_is_decoded() {
    let page = |name: &&[u8]| format!("<a href='{}'>", String::from_utf8_lossy(name));
    let pages = [htmlize::ENTITIES.keys().map(page).collect()];
    assert_eq!(check_pages(&mut Rng::with_seed(1), &pages, links_of), 2231);
}

#[test]
fn within_svg_no_element_holds_text() {
    let pages = [
        "<svg><title/><style/><a href=x></a><![CDATA[ > <a href=no> ]]></svg><title><a href=no></title>",
        "<svg/><script/><a href=no></script><a href=x>",
        "<div><svg><path/></div><script><a href=no></script><a href=x>",
        "<svg><g><p><textarea><a href=no></textarea><a href=x>",
    ];
    check_pages(&mut Rng::with_seed(1), &pages.map(String::from), |_| vec!["x".into()]);
}
