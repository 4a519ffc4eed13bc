//! Seeded programs that are correct by construction: a value is handed from SPE to SPE, each time
//! by another route and with another message, and each SPE adds 1 to it.

use fastrand::Rng;
use std::fmt::Write;

/// A relay.
pub struct Relay {
    /// How many SPEs it needs.
    pub spes: usize,
    /// The value that the last SPE mails.
    pub legs: usize,
    seed: u64,
}

/// One hand-over. Each half is a piece of work and a wait, which belong in that order.
struct Leg {
    give: String,
    /// Waits for the transfer, unless the message has a fence.
    secure: String,
    tell: String,
    /// The same message with nothing to order it.
    blurt: String,
    listen: String,
    take: String,
}

fn leg(random: &mut Rng, number: usize, from: usize, to: usize) -> Leg {
    let (data, flag) = (0x8000 + 0x2000 * number, 0x9800 + 0x2000 * number);
    let (bytes, tag) = ([32, 128, 256, 4096][random.usize(..4)], random.usize(..30));
    let (memory, last) = (0x10_0000 + data, data + bytes - 16);
    let (there, here) =
        (format!("STORES + {to} * NEXT_SPE"), format!("STORES + {from} * NEXT_SPE"));
    let (fill, load) = (format!("ai $10, $10, 1; stqa $10, {last}"), format!("lqa $10, {last}"));
    let get = |source: &str| format!("dma GET, {data}, {source}, {bytes}, 31; wait 31; {load}");
    let route = random.usize(..3);
    let (give, take) = match route {
        0 => {
            (format!("{fill}; dma PUT, {data}, {memory}, {bytes}, {tag}"), get(&memory.to_string()))
        }
        1 => (format!("{fill}; dma PUT, {data}, {there} + {data}, {bytes}, {tag}"), load.clone()),
        _ => (fill, get(&format!("{here} + {data}"))),
    };

    let (flag_bytes, remote_flag) = ([4, 16][random.usize(..2)], 0x10_0000 + flag);
    let poll = |round: String| format!("1: {round}; lqa $11, {flag}; brz $11, 1b");
    let (message, listen) = match random.usize(..5) {
        0 => (
            format!("SNDSIG, {flag} + 12, SIGNAL + {to} * NEXT_SPE, 4"),
            "rdch $11, $SPU_RdSigNotify1".into(),
        ),
        1 => (
            format!("PUT, {flag} + 12, INBOX + {to} * NEXT_SPE, 4"),
            "rdch $11, $SPU_RdInMbox".into(),
        ),
        2 => (format!("PUT, {flag}, {there} + {flag}, {flag_bytes}"), poll("nop".into())),
        3 => (
            format!("PUT, {flag}, {remote_flag}, {flag_bytes}"),
            poll(format!("dma GET, {flag}, {remote_flag}, 16, 30; wait 30")),
        ),
        _ => (
            format!("PUT, {flag}, {remote_flag}, {flag_bytes}"),
            poll(format!("atomic GETLLAR, {flag}, {remote_flag}")),
        ),
    };
    let send =
        |fence: usize| format!("il $11, 1; stqa $11, {flag}; dma {fence} + {message}, {tag}");
    let (secure, tell) =
        if random.bool() { (String::new(), send(2)) } else { (format!("wait {tag}"), send(0)) };
    // A store needs no wait, so the only way to get that route wrong is to store too late.
    match route {
        2 => Leg {
            give: String::new(),
            secure: give.clone(),
            tell,
            blurt: format!("{}; wait {tag}; {give}", send(0)),
            listen,
            take,
        },
        _ => Leg { give, secure, tell, blurt: send(0), listen, take },
    }
}

/// Instructions that take time in every way that the pipeline knows, and touch nothing shared.
fn noise(random: &mut Rng) -> String {
    let kinds = [
        "nop",
        "lnop",
        "nop; lqd $13, -16($1)",
        "ai $12, $12, 1",
        "stqd $12, -32($1)",
        "mpy $13, $12, $12",
        "fa $14, $12, $12",
        "dfa $14, $12, $12",
        "shufb $13, $12, $12, $12",
        ".rept 40; lqd $13, -16($1); .endr",
        "rdch $15, $SPU_RdDec",
        "rchcnt $15, $MFC_Cmd",
        "brsl $0, leaf",
    ];
    let body: Vec<_> =
        (0..random.usize(1..12)).map(|_| kinds[random.usize(..kinds.len())]).collect();
    let hint = if random.bool() && body.len() < 6 { "hbrr 3f, 2f" } else { "" };
    format!(
        "il $12, 0; ila $16, {}; {hint}; 2: {}; ai $16, $16, -1; 3: brnz $16, 2b",
        random.u32(1..60),
        body.join("; ")
    )
}

impl Relay {
    /// The relay of a seed.
    pub fn new(seed: u64) -> Relay {
        let mut random = Rng::with_seed(seed);
        Relay { spes: random.usize(2..=4), legs: random.usize(2..=6), seed }
    }

    /// How many waits it has that can be taken out.
    pub fn waits(&self) -> usize {
        2 * self.legs
    }

    /// Its source. With `without`, that wait is missing, or comes too late.
    pub fn source(&self, without: Option<usize>) -> String {
        let (mut random, mut from) = (Rng::with_seed(!self.seed), 0);
        let mut programs = vec![String::new(); self.spes];
        for number in 0..self.legs {
            let to = (from + random.usize(1..self.spes)) % self.spes;
            let Leg { give, secure, tell, blurt, listen, take } =
                leg(&mut random, number, from, to);
            let [before, between, after] = [(); 3].map(|()| noise(&mut random));
            let _ = match without == Some(2 * number) {
                false => writeln!(programs[from], "{before}\n{give}\n{secure}\n{tell}"),
                true => writeln!(programs[from], "{before}\n{give}\n{blurt}"),
            };
            let _ = match without == Some(2 * number + 1) {
                false => writeln!(programs[to], "{between}\n{listen}\n{after}\n{take}"),
                true => writeln!(programs[to], "{between}\n{take}\n{listen}"),
            };
            from = to;
        }
        programs[from] += "wrch $SPU_WrOutMbox, $10\n";
        let own = |(spe, program)| format!("unless_spe {spe}, 8f\n{program}stop 0x2000\n8:\n");
        let programs: String = programs.into_iter().enumerate().map(own).collect();
        format!("il $10, 0; send $SPU_WrDec, 1000000\n{programs}leaf: bi $0")
    }
}
