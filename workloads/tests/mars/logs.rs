//! Web logs in Apache's and nginx's documented formats.

use super::applications::{check, table, tally};
use super::{jumble, run_on};
use cellsim_core::Options;
use fastrand::Rng;
use std::collections::BTreeSet;

/// What comes before the time, where `@` is the client.
const STARTS: [&str; 11] = [
    "@ www.example.com -",
    "[03/Mar/2024:10:00:01 +0000] @ TLSv1.3 CIPHER",
    "@ - -",
    "@ - frank",
    "@ - \"\"",
    "@ - night shift desk of the lab",
    "www.example.com:443 @ - -",
    "example.org @ - jo",
    "@, 10.0.0.1, 10.0.0.2 - -",
    "\"@, 10.0.0.1\" - -",
    "example.org:80 @,10.0.0.1 - -",
];
/// Each request with its URL.
const REQUESTS: [(&str, &str); 13] = [
    ("GET /a?q=1 HTTP/1.1", "/a?q=1"),
    ("POST /b  HTTP/2.0", "/b"),
    ("GET /b", "/b"),
    ("get /b http/1.0", "/b"),
    ("GET /my file.html HTTP/1.0", "/my file.html"),
    (r#"GET /\"x\\ HTTP/1.1"#, r#"/\"x\\"#),
    ("OPTIONS * HTTP/1.1", "*"),
    ("CONNECT example.com:443 HTTP/1.1", "example.com:443"),
    ("-", ""),
    ("", ""),
    (r"\x16\x03 \x01", ""),
    ("GET  HTTP/1.1", ""),
    ("quit now", ""),
];

#[test]
fn page_views_are_those_that_were_logged() {
    for seed in 0..25 {
        let (random, mut log, mut seen) = (&mut Rng::with_seed(seed), String::new(), Vec::new());
        for _ in 0..random.usize(1..600) {
            let client = random
                .choice(["192.0.2.1", "192.0.2.22", "2001:db8::1", "pc.example.net"])
                .unwrap();
            let ((request, url), start) =
                (random.choice(REQUESTS).unwrap(), jumble(random, &STARTS, 1));
            let rest = jumble(
                random,
                &["\n", " \"-\" \"GET /agent 1\"\r\n", " \"http://a/\" \"b\" \"10.1.1.1\"\n\n"],
                1,
            );
            log += &format!(
                "{} [03/Mar/2024:10:00:01 +0000] \"{request}\" 200 5{rest}",
                start.replace('@', client)
            );
            seen.push((url, client));
        }
        log += "A title that has more than seven words in it\n1.5 93 192.0.2.1 TCP_HIT/200 9 GET http://c/ -\n";
        seen.extend([("", ""), ("http://c/", "1.5")]);
        let (files, without) = ([log], seen.extract_if(.., |(url, _)| url.is_empty()).count());

        let views: BTreeSet<_> = seen.iter().collect();
        let expected = table(tally(views.iter().map(|view| view.0)));
        assert_eq!(check(random, &["page-view-count"], &files, &expected)["short_lines"], without);
        let mut ranked = Vec::from_iter(tally(seen.iter().map(|view| view.0)));
        ranked.sort_by_key(|(_, requests)| std::cmp::Reverse(*requests));
        assert_eq!(
            check(random, &["page-view-rank"], &files, &table(ranked))["short_lines"],
            without
        );
    }
}

#[test]
fn broken_lines_give_the_same_views_as_the_baseline() {
    let pieces = [
        "a", "1.2", "b:", ",", " ", " ", " ", "\t", "\"", "] \"", "\"GET ", "/x", "http/",
        "HTTP/1", "\\", "-", "\n",
    ];
    for seed in 0..300 {
        let files = [jumble(&mut Rng::with_seed(seed), &pieces, 300)];
        let run = |algorithm| {
            run_on(&Options::native(1), &["page-view-count", "--algorithm", algorithm], &files)
        };
        assert_eq!(run("mars"), run("phoenix"), "{files:?}");
    }
}
