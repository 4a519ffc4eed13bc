# The first-level interrupt handler, which is linked only into programs that call
# spu_slih_register. It keeps every volatile register around a call of C.

        .section .interrupt,"ax",@progbits
        .align  2
        br      __spu_interrupt

# The interrupted code may be using the 2000 bytes below its stack pointer.
        .set    .Lframe,2000+16*82

        .macro  each_volatile move
        \move   $0,32($1)
        .set    .Lregister,2
        .rept   78
        \move   .Lregister,16*(.Lregister+1)($1)
        .set    .Lregister,.Lregister+1
        .endr
        .endm

        .section .text.__spu_interrupt,"ax",@progbits
        .align  2
        .global __spu_interrupt
        .type   __spu_interrupt,@function
__spu_interrupt:
        stqd    $1,-.Lframe($1)
        stqd    $2,-.Lframe+48($1)
        il      $2,-.Lframe
        a       $1,$1,$2
        lqd     $2,48($1)
        each_volatile stqd
        brsl    $0,__spu_dispatch_events
        each_volatile lqd
        lqd     $1,0($1)
        irete
        .size   __spu_interrupt,.-__spu_interrupt
