# What C cannot say: jumps between frames, calls on an event, and the stack's available space.

        .macro  function name
        .section .text.\name,"ax",@progbits
        .align  2
        .global \name
        .type   \name,@function
\name:
        .endm

# Moves the non-volatile registers, $80 to $127, to or from a jmp_buf at $3.
        .macro  each_saved move
        .set    .Lregister,80
        .rept   48
        \move   .Lregister,16*(.Lregister-78)($3)
        .set    .Lregister,.Lregister+1
        .endr
        .endm

        function setjmp
        stqd    $0,0($3)
        stqd    $1,16($3)
        each_saved stqd
        il      $3,0
        bi      $0
        .size   setjmp,.-setjmp

        function longjmp
        lqd     $0,0($3)
        lqd     $5,16($3)
        each_saved lqd
        # The heap may have grown since, so $1 moves by a distance and is not simply loaded.
        sf      $5,$1,$5
        ila     $6,0x10203
        shufb   $5,$5,$5,$6
        a       $5,$1,$5
        lr      $1,$5
        ceqi    $5,$4,0
        sf      $3,$5,$4                # 0 becomes 1
        bi      $0
        .size   longjmp,.-longjmp

# Takes $3 bytes from the available space in $1 and in every back chain.
        function __spu_shrink_stack
        fsmbi   $4,0x0f00
        rotqbyi $3,$3,-4
        and     $3,$3,$4
        sf      $4,$3,$1
        lr      $1,$4                   # the simulator looks for the stack anew at such a copy
1:      lqd     $5,0($4)
        clgt    $6,$5,$4
        biz     $6,$0
        sf      $5,$3,$5
        stqd    $5,0($4)
        lr      $4,$5
        br      1b
        .size   __spu_shrink_stack,.-__spu_shrink_stack

# The link goes to a spare register, so the function returns straight to our caller.
        .irp    branch,bisled,bisledd,bislede
        function __spu_\branch
        \branch $2,$3
        bi      $0
        .size   __spu_\branch,.-__spu_\branch
        .endr
