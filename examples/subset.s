# DDCapriori's vector subset test: eight candidates against a block of basket vectors.
# It is the loop of workloads/src/apriori/subset.rs, and takes the same cycles for each vector.
#
#     cellsim timing examples/subset.s
#     cellsim exec examples/subset.s --envp 500      # 500 vectors, all empty
#
# Every line is an aligned pair: an even-pipe instruction, then an odd-pipe one or `lnop`.

        .set    WHOLE, 10               # the candidates
        .set    LEFT, 20                # their items that the basket has yet to match
        .set    MATCH, 30
        .set    MISSING, 40
        .set    COUNT, 50
        .set    at, 60;     .set last_at, 61;   .set more, 62;  .set next, 63;  .set items, 64
        .set    flags, 65;  .set last, 66;      .set ended, 67; .set id_bits, 68
        .set    rotate, 69; .set first_word, 70

        .text
        .global _start
_start: rotqbyi $5, $5, 4
        shli    $5, $5, 4
        ila     at, baskets - 16
        a       last_at, at, $5
        ai      at, at, 16
        lqr     rotate, by_one_lane
        lqr     id_bits, low_31_bits
        ila     first_word, 0x10203
        .irp    row, 0, 1, 2, 3, 4, 5, 6, 7
        il      $(WHOLE + \row), 0;             fsmbi $(LEFT + \row), 0
        il      $(COUNT + \row), 0;             lnop
        .endr
        lqd     next, 0(at)
        hbrr    back, top
        .balign 8
top:    clgt    more, last_at, at;              lnop
        ai      at, at, 16;                     lnop
        and     items, next, id_bits;           shufb flags, next, next, first_word
        rotmi   last, next, -31;                lqd next, 0(at)

        # Step n works on candidate n % 8: compare it, clear an earlier one, rotate a still earlier one.
        .set    n, 0
        .rept   32
        ceq     $(MATCH + n % 8), $(LEFT + n % 8), items
        .set    turned, (n + 5) % 8
        .if     n < 3
        lnop
        .elseif n < 27
        shufb   $(LEFT + turned), $(LEFT + turned), $(LEFT + turned), rotate
        .else
        orx     $(MISSING + turned), $(LEFT + turned)
        .endif
        .set    cleared, (n + 7) % 8
        .if     n > 0
        andc    $(LEFT + cleared), $(LEFT + cleared), $(MATCH + cleared)
        .if     n < 31
        lnop
        .endif
        .endif
        .set    n, n + 1
        .endr
        orx     $(MISSING + 5), $(LEFT + 5)
        andc    $(LEFT + 7), $(LEFT + 7), $(MATCH + 7); lnop

        # At the end of a basket, count the candidates with nothing missing, and start them afresh.
        clgt    ended, flags, id_bits;          orx $(MISSING + 6), $(LEFT + 6)
        selb    $LEFT, $LEFT, $WHOLE, ended;    orx $(MISSING + 7), $(LEFT + 7)
        .irp    row, 1, 2, 3, 4, 5, 6, 7
        selb    $(LEFT + \row), $(LEFT + \row), $(WHOLE + \row), ended; lnop
        .endr
        .irp    row, 0, 1, 2, 3, 4, 5, 6, 7
        clgt    $(MATCH + \row), last, $(MISSING + \row); lnop
        .endr
        .irp    row, 0, 1, 2, 3, 4, 5, 6
        sf      $(COUNT + \row), $(MATCH + \row), $(COUNT + \row); lnop
        .endr
        sf      $(COUNT + 7), $(MATCH + 7), $(COUNT + 7)
back:   brnz    more, top
        stop    0x2000

        .balign 16
by_one_lane: .byte 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3
low_31_bits: .long 0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff

        .section .bss
        .balign 128
baskets: .space 16384
