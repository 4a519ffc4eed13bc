//! What the optimiser must not move, merge or invent.

use crate::spu_only::mailbox_at_every_level;

#[test]
fn arithmetic_stays_between_the_changes_of_rounding_mode() {
    let text = "#include <fenv.h>
        #include <spu_mfcio.h>
        volatile double one = 1, tiny = 1e-30;
        int main(void) {
            double a = one, b = tiny;
            vec_double2 x = spu_splats(a), y = spu_splats(b);
            fesetround(FE_UPWARD);
            double up = a + b;
            vec_double2 both_up = spu_add(x, y);
            spu_mtfpscr(spu_splats(0u));
            double near = a + b;
            vec_double2 both_near = spu_add(x, y);
            double all[] = {up, near, both_up[0], both_near[0]};
            for (int i = 0; i < 4; i++) spu_write_out_mbox(all[i] > 1);
        }";
    assert_eq!(mailbox_at_every_level(text, &[]), [1, 0, 1, 0]);
}

#[test]
fn strict_floating_point_has_every_operation() {
    let text = "#include <math.h>
        #include <spu_mfcio.h>
        #pragma STDC FENV_ACCESS ON
        int main(void) {
            double a = spu_read_in_mbox();
            float b = (int)spu_read_in_mbox();
            int all[] = {a * b + 1, a / b, a - b, sqrt(a), fmod(a, 5), a < b, a != b, (float)a, fmax(a, b)};
            for (int i = 0; i < 9; i++) spu_write_out_mbox(all[i]);
        }";
    assert_eq!(mailbox_at_every_level(text, &[16, 2]), [33, 8, 14, 4, 1, 0, 1, 16, 16]);
}

#[test]
fn a_volatile_constant_is_read_after_the_wait() {
    let text = "#include <spu_mfcio.h>
        const volatile vec_int4 in = {1};
        vec_int4 out = {42};
        int main(void) {
            mfc_put(&out, 0x10000, 16, 1, 0, 0);
            mfc_getb((void *)&in, 0x10000, 16, 1, 0, 0);
            mfc_write_tag_mask(2);
            mfc_read_tag_status_all();
            spu_write_out_mbox(in[0]);
        }";
    assert_eq!(mailbox_at_every_level(text, &[]), [42]);
}

#[test]
fn an_update_that_does_not_happen_races_with_no_put() {
    let text = "#include <spu_mfcio.h>
        int numbers[64] __attribute__((aligned(128))) = {1, 9, 3};
        __attribute__((noinline)) void clamp(int *a, int most) {
            for (int i = 0; i < 64; i++) if (a[i] > most) a[i] = most;
        }
        int main(void) {
            clamp(numbers, spu_read_in_mbox());
            mfc_put(numbers, 0x10000, sizeof numbers, 1, 0, 0);
            clamp(numbers, 5);
            mfc_write_tag_mask(2);
            mfc_read_tag_status_all();
            for (int i = 0; i < 3; i++) spu_write_out_mbox(numbers[i]);
        }";
    assert_eq!(mailbox_at_every_level(text, &[5]), [1, 5, 3]);
}

#[test]
fn a_spilled_variable_outlives_a_longjmp() {
    let each = |text: &str| (0..60).map(|n| text.replace('#', &n.to_string())).collect::<String>();
    let text = format!(
        "#include <setjmp.h>
        #include <spu_mfcio.h>
        jmp_buf back;
        volatile int seven = 7, sink;
        __attribute__((noinline)) void step(int b) {{ if (b == 12) longjmp(back, 1); }}
        int main(void) {{
            int a = seven;
            if (setjmp(back)) {{ spu_write_out_mbox(a); return 0; }}
            int b = a;
            do {{ {} for (int k = 0; k < seven; k++) {{ step(b); {} }} b++; }} while (seven);
        }}",
        each("int v# = seven;"),
        each("sink = v#; sink = v#; sink = v#;")
    );
    assert_eq!(mailbox_at_every_level(&text, &[]), [7]);
}
