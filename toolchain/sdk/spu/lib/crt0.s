# The start and the end of every C program.

# This lies at address 0, unless an interrupt handler does. So no function's address is NULL, and a
# program that writes a handler there overwrites nothing that it needs.
        .section .init,"ax",@progbits
        .align  4
        .type   __spu_null,@function
__spu_null:
        heq     $1,$1
        .space  12
        .size   __spu_null,.-__spu_null

        .section .text._start,"ax",@progbits
        .align  3
        .global _start
        .type   _start,@function
_start:
        # Word 0 of $1 is the stack pointer, and word 1 the bytes that are left below it.
        ilhu    $6,__stack@h
        fsmbi   $8,0x0f00
        ila     $7,_end
        hbrr    .Lcall,main
        iohl    $6,__stack@l
        il      $9,0
        and     $7,$7,$8
        ila     $80,__init_array_start
        ila     $81,__init_array_end
        sf      $6,$7,$6
        stqd    $9,0($6)                # the back chain ends here
        ceq     $9,$80,$81
        stqd    $6,-32($6)
        ai      $1,$6,-32
        brz     $9,.Lconstruct
.Lcall: brsl    $0,main
        br      exit

.Lconstruct:
        lr      $82,$3
        lr      $83,$4
        lr      $84,$5
1:      lqd     $2,0($80)
        rotqby  $2,$2,$80
        ai      $80,$80,4
        bisl    $0,$2
        ceq     $2,$80,$81
        brz     $2,1b
        lr      $3,$82
        lr      $4,$83
        lr      $5,$84
        br      .Lcall
        .size   _start,.-_start

        .section .text.exit,"ax",@progbits
        .align  3
        .global exit
        .type   exit,@function
exit:
        lqr     $4,__spu_exit_hook
        ila     $5,__fini_array_start
        ila     $6,__fini_array_end
        sf      $7,$5,$6
        or      $7,$7,$3
        or      $7,$7,$4
        brnz    $7,1f
        stop    0x2000                  # success, and nothing to run first

1:      stqd    $0,16($1)
        stqd    $1,-32($1)
        ai      $1,$1,-32
        lr      $80,$3
        lr      $81,$5
        lr      $82,$6
        brz     $4,2f
        bisl    $0,$4
2:      ceq     $2,$81,$82
        lr      $3,$80
        brnz    $2,_exit
        ai      $82,$82,-4
        lqd     $2,0($82)
        rotqby  $2,$2,$82
        bisl    $0,$2
        br      2b
        .size   exit,.-exit

# The status is part of the stop instruction, which therefore has to be written first.
        .section .text._exit,"ax",@progbits
        .align  4
        .global _exit, _Exit
        .type   _exit,@function
_Exit:
_exit:
        andi    $3,$3,255
        iohl    $3,0x2000
        stqr    $3,1f
        sync
1:      .long   0,0,0,0
        .size   _exit,.-_exit

# Set by atexit, so that a program without it links none of it.
        .section .bss.__spu_exit_hook,"aw",@nobits
        .align  4
        .global __spu_exit_hook
        .type   __spu_exit_hook,@object
__spu_exit_hook:
        .space  16
        .size   __spu_exit_hook,16
