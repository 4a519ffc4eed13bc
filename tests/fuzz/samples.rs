//! Small valid inputs that between them use most of each format.

use std::io::{Read, Write};

fn texts(samples: &[&str]) -> Vec<Vec<u8>> {
    samples.iter().map(|sample| sample.as_bytes().into()).collect()
}

const MARKET: [&str; 3] = [
    "%%MatrixMarket matrix coordinate real symmetric\n% c\n3 3 3\n1 1 2.5\n2 1 -1D0\n3 3 4\n",
    "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
    "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n2 1\n",
];

pub fn baskets() -> Vec<Vec<u8>> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(b"1 2\n1 2 3\n").unwrap();
    let wide = "\u{feff}a;b\r\na;é\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut samples = texts(&[
        &"Baskets\n# c\n1 2 3\n2,3\t40000000\n\n1 3 3\r\n".replace("1 3 3", &"1 3 77\n".repeat(20)),
        "milk,\"brown, bread\"\nmilk,eggs,NA\n['a','b']\n",
        "order,item\n1,a\n1,b\n2,a\n",
        "id;a;b\n1;yes;no\n2;1;1\n",
        ",0,1\n0,a,b\n1,a,\n",
    ]);
    samples.extend([packer.finish().unwrap(), wide]);
    samples
}

pub fn squares() -> Vec<Vec<u8>> {
    texts(&[
        "Square 1:\n0 1 2 3\n2 3 0 1\n3 2 1 0\n1 0 3 2\n---\n1234 3412 4321 2143\n",
        "[[1,2,3],[2,3,1],[3,1,2]]\n# c\nABC\nBCA\nCAB\n012120201\n",
    ])
}

pub fn checkpoint() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    crate::targets::resume(folder.path(), &path, "1").unwrap();
    vec![std::fs::read(path).unwrap()]
}

pub fn matrix() -> Vec<Vec<u8>> {
    let rows =
        ["1 2.5\n-3 4e2 # c\n", "Title\nx;y\n1,5;2\n3;1.000,5\n", ",0,1\n0,\"1,200\",2.5\n1,3,4\n"];
    texts(&[&MARKET[..], &rows].concat())
}

pub fn web_text() -> Vec<Vec<u8>> {
    texts(&[
        "<!-- <a href=no> --><script>'<a href=\"x\">'</script>\n<A id=1 HREF = 'a b'>é</a><a\nhref=c>",
        "10.0.0.1 - - [1/Jan +0] \"GET /a HTTP/1.1\" 200\r\n\nshort line\nb - - [x y] \"GET /a\n",
    ])
}

pub fn task_graph() -> Vec<Vec<u8>> {
    texts(&[
        "strict digraph \"g\" { node [Weight=2]; edge [weight=1.5] /* c */ a -> {b c} -> d:n [size=9];
         subgraph s { e [Weight=\"3\" + \"0\", label=<<b>e</b>>] } a -> e // c\n rank=same }",
        "2\n0 0 0\n1 4 1 0\n2 7.5 1\n1 3\n3 0 2 1 2\n# c\n",
        "<?xml version=\"1.0\"?><adag><job id=\"a\" runtime=\"1.5\"><uses file=\"f\" link=\"output\" size=\"8\"/></job>
         <job id=\"b\"><profile key=\"runtime\">2</profile><uses name=\"f\" link=\"input\"/></job>
         <child ref=\"b\"><parent ref=\"a\"/></child></adag>",
    ])
}

pub fn partition_model() -> Vec<Vec<u8>> {
    texts(&[include_str!("../fixtures/partition-model-1.json")])
}

pub fn sparse_array() -> Vec<Vec<u8>> {
    let others = [
        "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 3 0\n2 1 1 2\n",
        "# c\n1 2 3 1.5\n-4 0.5 6 2\n1 2 3 7\n9 9 9 1\n",
        "Title\nname,x,y\n\"a,b\",1,2.5\nc,-3,4\nTotal,5,6\n",
        "sep=;\nx;y\n1,5;2\n3;1.000,25\n7;8\n",
    ];
    texts(&[&MARKET[..], &others].concat())
}

/// A workload, an option and its value, a line each.
pub fn options() -> Vec<Vec<u8>> {
    texts(&[
        "apriori\n--min-support\n2.5e1%",
        "apriori\n--min-confidence\n0.80",
        "euler-parker\n--shard\n1/2",
        "euler-parker\n--limit\n1.5e3",
        "array-partition\n--query\n1:2.5,:7",
        "array-partition\n--query-shape\n0.5,1",
        "task-partition\n--bandwidth\n1_000.5",
    ])
}

pub fn machine() -> Vec<Vec<u8>> {
    let whole = include_str!("../fixtures/machine-1.ron").lines().map(str::trim);
    let bare: Vec<_> = whole.filter(|line| !line.starts_with("//")).collect();
    texts(&[
        &bare.join("\n"),
        "(name: \"m\", chips: (count: 2), spe: (per_chip: 1, local_store_kib: 16))",
    ])
}

pub fn assembly() -> Vec<Vec<u8>> {
    texts(&[
        include_str!("../../examples/scale.s"),
        ".set N, (3 << 2) / 2 % 5 + 'a'\n.macro m r, n=2\n.rept \\n\nai \\r, \\r, -1\n.endr\n.endm
         _start: ilhu $4, word@h; iohl r4, word@l\n1: m $3\n.irp x, 5, 6\nil $\\x, N\n.endr\n.if N > 2
         hbrr 2f, 1b\n.else\n.error \"e\"\n.endif\nlqd $7, 16($sp)\nstqa $7, 2f\n2: brz $5, 1b\nrchcnt $8, $ch29
         stop 0x2000\n.data\n.balign 16, 1\nword: .long . - word, 0x10\n.float 1.5e3\n.octa 1\n.fill 2, 4, 7
         .asciz \"a\\n\\x41\\101\"\n.comm c, 32\n.section .rodata\n.org 8\n.space 4\n",
    ])
}

pub fn elf() -> Vec<Vec<u8>> {
    let linked =
        |source: Vec<u8>| cellsim_toolchain::write_elf(&crate::targets::assemble(&source)?);
    assembly().into_iter().map(linked).map(Result::unwrap).collect()
}

pub fn trace() -> Vec<Vec<u8>> {
    vec![include_bytes!("../fixtures/trace-1.bin").into()]
}

/// The blocks after the header, unpacked. Damage to the packed ones stops at their checksum.
pub fn trace_records() -> Vec<Vec<u8>> {
    let (file, mut records) = (&trace()[0], Vec::new());
    let block = &file[crate::targets::header_bytes(file) + 8..];
    flate2::read::DeflateDecoder::new(block).read_to_end(&mut records).unwrap();
    vec![records]
}

pub fn text_trace() -> Vec<Vec<u8>> {
    texts(&[
        "cellsim-trace 1\nmachine qs20\nset memory.bandwidth_gb_s 6.4\nspes 2\nppe: phase one\nppe: send spe0
         spe0: receive\nspe0: get 1024 tag 1 from 0x100\nspe0: compute 100 instructions=50 dependency=9
         spe0: put 16 tag 2 to spe1\nspe0: wait 1, 2\nspe0: send\nppe: receive spe0\nspe1: do Count(29)
         spe1: do RequestTags(3, Any)\nspe1: do Write(7, 5)\nppe: do WriteRegister(1, 81932, 4)\nspe1: do Read(3)
         spe1: do Dma((kind: Get, order: Fence, tag: 3, pieces: [(local: 0, remote: 128, bytes: 32)], list: false, stalls: false))",
    ])
}

pub fn sweep() -> Vec<Vec<u8>> {
    texts(&[
        include_str!("../fixtures/sweep-1.ron"),
        "(command: [\"exec\", \"a.s\"], repeats: 2, axes: {\"--spes\": [1, 2], \"a.b\": [0.5, \"x\"], \"strict\": [true]})",
    ])
}

pub fn sweep_point() -> Vec<Vec<u8>> {
    texts(&[include_str!("../fixtures/sweep-point-1.json")])
}

pub fn assignment() -> Vec<Vec<u8>> {
    texts(&[
        include_str!("../fixtures/assignment-1.ron"),
        "(machine: \"ps3\", tests: [(spes: 2, argp: 16, memory: {16: Floats([2.0])}, tolerance: 1e-6,
          expect: (memory: {32: Words([-1, 0])}, stdout: \"a\"))])",
    ])
}

/// Synthetic figures, with descriptions of the kinds that the validation understands.
pub fn hardware_table() -> Vec<Vec<u8>> {
    texts(&[
        "id\tfamily\ttop_mod_128\thinted_before_entry\tloop_body\tcycles_per_iteration
a\tissue\t0\t1\t2*(lnop); ai $3,$3,-1; brnz $3,top\t4\n",
        "id\texperiment\tvalue\tunit
get.a\tOne SPE: get of 256 bytes; includes about 80 cycles\t700\tcycles
queue_put.b\tOne SPE: 2 put command(s) of 1024 bytes\t900\tcycles
list_get.c\tOne SPE: getl list of 3 element(s) of 128 bytes\t900\tcycles
atomic.d\tOne SPE: getllar, with two decrementer reads\t300\tcycles
static.e\tStraight-line code: \"a $2,$3,$4; lqx $5,$2,$6\"\t3\tcycles\n",
    ])
}

pub fn debugger() -> Vec<Vec<u8>> {
    texts(&["break *0x10\nwatch $3\nrun\nstep 2\nprint/f $3\nprint $4.v8_int16\nx/8 _start\nreverse-step 1
info dma\ndisassemble\nspe 1\nnext\nbacktrace\ndelete 1\ninfo pipeline\nbreak 12\nreverse-continue\n"])
}
