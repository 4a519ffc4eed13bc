//! What to say about a word that is no instruction or directive.

use cellsim_core::config::nearest;
use cellsim_files::excerpt;

const DIRECTIVES: &str = ".text .data .bss .section .global .set .equ .byte .short .word .long \
    .quad .float .double .ascii .asciz .string .space .align .balign .macro .endm .rept .endr .if \
    .ifdef .ifndef .else .endif .include";

/// Mnemonics of RISC-V, MIPS and others, with how the SPU does their job. The SPU's most similar
/// spelling usually means something else.
const FOREIGN: [(&str, &str); 41] = [
    ("add addu addw dadd daddu", "did you mean `a`?"),
    (
        "addi addiu addiw daddi daddiu subi subiu inc dec",
        "did you mean `ai`, which adds a signed constant?",
    ),
    (
        "sub subu subw dsub dsubu subf",
        "`sf $rt, $ra, $rb` subtracts, but the other way round: it gives $rb - $ra",
    ),
    ("neg negu negw", "`sfi $rt, $ra, 0` negates"),
    (
        "mul muli mulw mulu mulh mulhu mulhsu muh muhu mult multu mulo mulou dmult dmultu madd maddu msub msubu imul mullw",
        "`mpy` multiplies only the low 16 bits of each word; a 32-bit product is `mpyu` plus two `mpyh`",
    ),
    (
        "div divu divw divuw ddiv ddivu rem remu remw remuw mod modu idiv",
        "the SPU has no division; shift for a power of two, or subtract in a loop",
    ),
    ("mfhi mflo mthi mtlo", "the SPU has no HI or LO register; a product goes to an ordinary one"),
    ("mov move mv mr fmv", "did you mean `lr`, which copies a register?"),
    ("li", "did you mean `il`?"),
    ("la lla lga auipc lea", "`ila` loads the address of a label"),
    ("lui lis aui", "`ilhu` loads the upper 16 bits of a word, and `iohl` adds the lower 16"),
    (
        "lw lwu lwl lwr lwz ld ldl ldr lh lhu lb lbu ulw ulh ulhu flw fld lwc1 ldc1 l load",
        "the SPU loads only whole, aligned quadwords: use `lqd`, then `rotqby` to move the part that you want to the front",
    ),
    (
        "sw swl swr stw sd sdl sdr sh sb usw ush fsw fsd swc1 sdc1 s st str store",
        "the SPU stores only whole, aligned quadwords, with `stqd`; to change part of one, load it and merge with `cwd` and `shufb`",
    ),
    ("j b jmp tail", "did you mean `br`?"),
    ("jal bal bl call", "`brsl $lr, label` calls a function"),
    ("jalr", "`bisl $lr, $ra` calls the address in a register"),
    ("jr", "`bi $ra` jumps to the address in a register"),
    ("ret blr", "`bi $lr` returns"),
    ("beqz bz jz", "did you mean `brz`?"),
    ("bnez bnz jnz", "did you mean `brnz`?"),
    ("beq beql je", "a branch tests one register: compare with `ceq`, then use `brnz`"),
    ("bne bnel jne", "a branch tests one register: compare with `ceq`, then use `brz`"),
    (
        "blt bgt ble bge bltz bgtz blez bgez bltzal bgezal bltzl bgtzl blezl bgezl jl jg jle jge",
        "a branch tests one register: compare with `cgt` (greater than), then use `brnz` or `brz`",
    ),
    (
        "bltu bgtu bleu bgeu",
        "a branch tests one register: compare with `clgt` (greater than, unsigned), then use `brnz` or `brz`",
    ),
    (
        "slt slti sltz sgt sgtz sle sge cmp cmpi",
        "`cgt $rt, $ra, $rb` gives all ones, not 1, if $ra > $rb; swap the operands for less than",
    ),
    (
        "sltu sltiu sgtu sleu sgeu",
        "`clgt $rt, $ra, $rb` gives all ones, not 1, if $ra > $rb unsigned; swap the operands for less than",
    ),
    ("seq seqz sne snez", "`ceq` and `ceqi` give all ones, not 1, if their operands are equal"),
    (
        "sll sllv sllw slli slliw dsll dsllv sal",
        "`shl` shifts left by a register, and `shli` by a constant",
    ),
    (
        "srl srlv srlw srli srliw dsrl dsrlv shr shri",
        "`rotm` and `rotmi` shift right, by a negated count: `rotmi $3, $3, -2`",
    ),
    (
        "sra srav sraw srai sraiw dsra dsrav sar",
        "`rotma` and `rotmai` shift right with the sign, by a negated count: `rotmai $3, $3, -2`",
    ),
    (
        "rol rolw ror rorw rori roriw rotr rotrv",
        "`rot` and `roti` rotate left; a negated count rotates right",
    ),
    ("not", "`nor $rt, $ra, $ra` inverts"),
    (
        "andn orn xnor",
        "`andc` and `orc` invert their second operand, and `eqv` inverts an exclusive or",
    ),
    (
        "min max minu maxu fmin fmax movn movz sel seleqz selnez abs",
        "compare, then choose between two registers with `selb`",
    ),
    (
        "fadd fsub fmul fmadd fmsub fnmadd fnmsub",
        "`fa`, `fs`, `fm` and `fma` work on floats, and `dfa`, `dfs`, `dfm` and `dfma` on doubles",
    ),
    (
        "fdiv fsqrt sqrt recip rsqrt",
        "the SPU only estimates 1/x and 1/sqrt(x), with `frest` or `frsqest` and then `fi`",
    ),
    ("feq flt fle fgt fge c", "`fceq` and `fcgt` compare floats, and give all ones or zero"),
    (
        "fcvt cvt trunc round ceil floor",
        "`cflts` turns floats into integers, and `csflt` turns them back",
    ),
    ("ecall ebreak break sbreak scall halt hlt exit", "`stop 0x2000` ends the program"),
    ("push pop", "move `$sp` with `ai`, and use `stqd` and `lqd`"),
    (
        "ll sc amoadd amoswap amoand amoor amoxor amomin amomax fence csrr csrw csrs csrc csrrw csrrs csrrc csrwi \
         csrsi csrci csrrwi csrrsi csrrci frcsr fscsr frrm fsrm frflags fsflags rdcycle rdtime rdinstret mret sret \
         uret eret deret wfi wait mfc0 mtc0 mfc1 mtc1 cfc1 ctc1 bc1t bc1f teq tne tge tgeu tlt tltu teqi tnei tgei \
         tlti tgeiu tltiu clo ctz cpop clzw ext ins seb seh sext zext wsbh rev8 pref cache ssnop ehb di ei synci \
         rdhwr fneg fabs fsgnj fsgnjn fsgnjx fclass bclr bset binv bext sh1add sh2add sh3add pause",
        "it belongs to another processor, and the SPU has no single instruction for it",
    ),
];

fn foreign_advice(mnemonic: &str) -> Option<&'static str> {
    // A suffix gives the type, as in `add.s` and `fcvt.w.s`.
    let (stem, suffix) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let advice =
        |name: &str| FOREIGN.iter().find(|(names, _)| names.split(' ').any(|own| own == name));
    let of_floats = matches!(suffix, "s" | "d").then(|| advice(&format!("f{stem}"))).flatten();
    of_floats.or(advice(stem)).map(|(_, advice)| *advice)
}

pub(super) fn unknown_instruction(
    word: &str,
    mnemonic: &str,
    operands: &str,
    known: impl Iterator<Item = &'static str>,
) -> String {
    let slips = |own: &&str| {
        mnemonic.len() < 16 && strsim::damerau_levenshtein(mnemonic, own) <= 1 + mnemonic.len() / 7
    };
    let mut close: Vec<_> = known.filter(slips).collect();
    close.sort_unstable();
    let hint = match (foreign_advice(mnemonic), nearest(mnemonic, close)) {
        (Some(advice), _) => advice.into(),
        (None, Some(near)) if operands.is_empty() => {
            format!("did you mean `{near}`, or a label with `:`?")
        }
        (None, Some(near)) => format!("did you mean `{near}`?"),
        (None, None) if operands.is_empty() => "did you mean a label, with `:`?".into(),
        (None, None) => "check its spelling, or define it with `.macro`".into(),
    };
    format!("`{}` is not an instruction or a macro; {hint}", excerpt(word))
}

pub(super) fn unknown_directive(word: &str, name: &str) -> String {
    let hint = match name {
        ".asciiz" => ".asciz",
        ".dword" => ".quad",
        _ => nearest(&excerpt(name), DIRECTIVES.split(' ')).unwrap_or_default(),
    };
    format!("`{}` is not a directive; did you mean `{hint}`?", excerpt(word))
}

/// For a plain number among registers that have their `$`, as in `a $6, $6, 1`.
pub(super) fn number_as_register(number: &str, immediate_form: Option<&str>) -> String {
    let number = excerpt(number);
    let remedy = match immediate_form {
        Some(mnemonic) => format!("use `{mnemonic}` for the number"),
        None => "load the number into a register first".into(),
    };
    format!("`{number}` means register ${number} here; {remedy}, or write `${number}`")
}
