//! What no other machine's compiler can vouch for.

use crate::{COMPILER, LEVELS, compile, run};
use cellsim_sdk::{Level, Settings, Source};

pub fn mailbox_at_every_level(text: &str, input: &[u32]) -> Vec<u32> {
    let [first, others @ ..] =
        LEVELS.map(|level| run(compile(text, level, &[]).unwrap(), input, text).0.mailbox);
    assert!(others.iter().all(|other| *other == first), "{first:?} {others:?}");
    first
}

#[test]
fn single_precision_division_rounds_towards_zero() {
    let text = "#include <spu_mfcio.h>
        int main(void) {
            for (int count = spu_read_in_mbox(); count > 0; count--) {
                union { unsigned bits; float value; } a = {spu_read_in_mbox()}, b = {spu_read_in_mbox()};
                a.value /= b.value;
                spu_write_out_mbox(a.bits);
            }
        }";
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = |is_whole| {
        if is_whole {
            random.i16(1..2000).into()
        } else {
            f32::from_bits(random.u32(..) & 0x87ff_ffff | 0x3800_0000)
        }
    };
    let pairs = (0..20_000).map(|index| [number(index % 2 == 0), number(index % 2 == 0)]);
    let pairs: Vec<[f32; 2]> = pairs
        .zip(0..)
        .map(|([a, b], index)| if index % 4 == 0 { [a * b, b] } else { [a, b] })
        .chain([[0.0, 3.0]])
        .collect();
    let input: Vec<_> = [pairs.len() as u32]
        .into_iter()
        .chain(pairs.iter().flatten().map(|value| value.to_bits()))
        .collect();
    for ([a, b], quotient) in pairs.iter().zip(mailbox_at_every_level(text, &input)) {
        let truncated =
            f64::from_bits((f64::from(*a) / f64::from(*b)).to_bits() & u64::MAX << 29) as f32;
        assert_eq!(f32::from_bits(quotient), truncated, "{a} / {b}");
    }
}

#[test]
fn inline_assembly_takes_every_kind_of_operand() {
    let text = r#"#include <spu_mfcio.h>
        vec_uint4 stored = {40, 41, 42, 43};
        int main(void) {
            unsigned n = spu_read_in_mbox(), kept = n * 3, sum, address;
            vec_uint4 loaded;
            register unsigned fixed asm("20") = n + 1;
            asm("il %0, 100\n\ta %0, %0, %1\n\tai %0, %0, %2" : "=&r"(sum) : "r"(n), "i"(-4));
            asm volatile("shli %0, %0, 1\n\til $12, 0\n\til $13, 0\n\til $80, 0" : "+r"(n) : : "12", "13", "80");
            asm("lqd %0, %1" : "=r"(loaded) : "m"(stored));
            asm("ila %0, %1" : "=r"(address) : "i"(&stored));
            asm("ai $20, $20, 5" : "+r"(fixed));
            unsigned all[] = {sum, n, kept, loaded[2], address - (unsigned)&stored, fixed};
            for (int i = 0; i < 6; i++) spu_write_out_mbox(all[i]);
        }"#;
    assert_eq!(mailbox_at_every_level(text, &[7]), [103, 14, 21, 42, 0, 13]);
}

#[test]
fn inline_assembly_keeps_its_operands_and_clobbers_apart() {
    let each = |text: &str| (0..70).map(|n| text.replace('#', &n.to_string())).collect::<String>();
    let text = format!(
        r#"#include <spu_mfcio.h>
        volatile int one = 1;
        int main(void) {{
            int n = spu_read_in_mbox(), tied = n, next;
            asm("ai %0, %0, 1\n\ta %0, %0, %1" : "+&r"(tied) : "r"(n));
            spu_write_out_mbox(tied);
            register int fixed asm("65") = spu_read_in_mbox();
            asm("ai %0, $65, 1" : "=r"(next) : "r"(fixed));
            spu_write_out_mbox(next);
            {} asm volatile("il $65, 1000" : : : "65"); {}
            spu_write_out_mbox(next);
        }}"#,
        each("int v# = one;"),
        each("next = next * one + v#;")
    );
    assert_eq!(mailbox_at_every_level(&text, &[5, 8]), [11, 9, 79]);
}

#[test]
fn c_plus_plus_builds_a_result_in_place_whatever_its_linkage() {
    let text = r#"struct Own { Own *self; Own() : self(this) {} Own(const Own &) : self(this) {} };
        extern "C" __attribute__((noinline)) Own make() { return Own(); }
        int main() { Own own = make(); return own.self != &own; }"#;
    for level in LEVELS {
        let program = COMPILER.program(&Source::text("test.cpp", text), &Settings::new(level));
        run(cellsim_toolchain::read_elf("test.cpp", &program.unwrap().elf).unwrap(), &[], text);
    }
}

#[test]
fn a_definition_that_replaces_a_common_variable_needs_whole_quadwords() {
    let settings = Settings::new(Level::O2);
    let object = |name: &str, text: &str| {
        (name.to_string(), COMPILER.object(&Source::text(name, text), &settings).unwrap())
    };
    let user = object("a.c", "int c; extern int d; int main(void) { c = 6; return d - 4; }");
    let link = |other| COMPILER.link(&[user.clone(), other], &settings);
    let data = |text| object("b.s", &format!(".data\n.global c, d\n.balign 16\n{text}\n"));
    for bad in ["c: .long 3\nd: .long 4\n.balign 16", "d: .long 4\nc: .long 3\n.space 32"] {
        let message = link(data(bad)).unwrap_err().message;
        assert!(message.contains("`c`") && message.contains("extern"), "{message}");
    }
    for good in [data("c: .long 3\n.balign 16\nd: .long 4"), object("b.c", "int c = 3, d = 4;")] {
        run(cellsim_toolchain::read_elf("a", &link(good).unwrap()).unwrap(), &[], "linked");
    }
}

#[test]
fn a_global_register_variable_reads_the_stack_pointer() {
    let text = r#"#include <spu_mfcio.h>
        register char *stack asm("1");
        int main(void) {
            char *seen;
            asm volatile("lr %0, $1" : "=r"(seen));
            spu_write_out_mbox(stack == seen);
        }"#;
    assert_eq!(mailbox_at_every_level(text, &[]), [1]);
}

#[test]
fn instructions_in_a_local_variable_can_be_called() {
    let text = r#"#include <spu_mfcio.h>
        int main(void) {
            for (unsigned n; (n = spu_read_in_mbox());) {
                vec_uint4 code = {0x40800003 | n << 7 /* il $3, n */, 0x35000000 /* bi $0 */};
                asm("sync");
                spu_write_out_mbox(((int (*)(void))&code)());
            }
        }"#;
    assert_eq!(mailbox_at_every_level(text, &[5, 9, 0]), [5, 9]);
}

#[test]
fn structures_travel_in_consecutive_registers() {
    let text = r#"#include <spu_mfcio.h>
        struct five { int word[5]; };
        struct five shuffled(char first, struct five middle, long long last);
        asm("shuffled: a $4, $4, $5\n lr $7, $3\n lr $3, $4\n rotqbyi $6, $6, 4\n a $4, $6, $7\n bi $lr");
        int main(void) {
            struct five result = shuffled(9, (struct five){{1, 2, 3, 4, 50}}, 600);
            spu_write_out_mbox(result.word[0]);
            spu_write_out_mbox(result.word[4]);
        }"#;
    assert_eq!(mailbox_at_every_level(text, &[]), [51, 609]);
}

#[test]
fn a_result_that_is_never_set_is_stored_nowhere() {
    let text = r#"#include <spu_mfcio.h>
        struct pair { int a, b; };
        __attribute__((noinline)) struct pair idle(void) { struct pair p; spu_write_out_mbox(1); return p; }
        int main(void) {
            unsigned first = *(volatile unsigned *)4;
            idle();
            spu_write_out_mbox(first == *(volatile unsigned *)4);
        }"#;
    assert_eq!(mailbox_at_every_level(text, &[]), [1, 1]);
}

#[test]
fn main_knows_its_name_and_built_in_variable_arguments_are_the_spus() {
    let text = r#"#include <spu_mfcio.h>
        #include <stdarg.h>
        #include <string.h>
        int second(int first, ...) {
            __builtin_va_list list;
            __builtin_va_start(list, first);
            return __builtin_va_arg(list, int);
        }
        int main(void) {
            const char *name = __func__;
            spu_write_out_mbox(strcmp(name, "main"));
            spu_write_out_mbox(second(1, 42));
        }"#;
    assert_eq!(mailbox_at_every_level(text, &[]), [0, 42]);
}

#[test]
fn what_is_not_supported_is_refused_with_its_line() {
    for (statement, cause) in [
        ("__sync_fetch_and_add(&n, 1);", "atomic operation"),
        ("asm goto(\"br %l0\" : : : : out); out: ;", "asm goto"),
        ("volatile char big[1 << 25]; big[n] = 1;", "fits no local store"),
        ("n = (int)__builtin_return_address(0);", "returnaddress"),
    ] {
        let message =
            compile(&format!("int n;\nint main(void)\n{{ {statement} }}"), Level::O2, &[])
                .unwrap_err()
                .message;
        assert!(message.contains("test.c:3") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_vector_at_any_address_is_the_quadword_that_holds_it() {
    let text = "#include <spu_mfcio.h>
        typedef vector unsigned char bytes;
        unsigned char memory[64] __attribute__((aligned(16)));
        __attribute__((noinline)) unsigned unaligned(unsigned char *p) {
            bytes first = ((bytes *)p)[0], second = *(bytes *)(p + 16);
            int shift = (unsigned)p & 15;
            bytes both = spu_or(spu_slqwbyte(first, shift), spu_rlmaskqwbyte(second, shift - 16));
            return spu_extract(both, 0) << 16 | spu_extract(both, 15) << 8 | *p;
        }
        __attribute__((noinline)) unsigned overwritten(unsigned char *p) {
            unsigned before = p[-1];
            *(bytes *)p = spu_splats((unsigned char)99);
            return before << 8 | p[-1];
        }
        int main(void) {
            unsigned char *p = memory + spu_read_in_mbox();
            for (int i = 0; i < 64; i++) memory[i] = i;
            spu_write_out_mbox(unaligned(p));
            spu_write_out_mbox(overwritten(p));
        }";
    assert_eq!(mailbox_at_every_level(text, &[21]), [21 << 16 | 36 << 8 | 21, 20 << 8 | 99]);
}
