# SPE 1 lets time pass before its get, which hides the race and does not mend it.
        .set    SCRATCH, 0x80000
        .set    SNDSIG, 0xa0            # add 2 to a command to put it behind a fence
        .set    SIGNAL_OF_SPE1, 0xf015400c

        .macro  each instruction, operand
        il      $5, 1024
        hbrr    2f, 1f
1:      ai      $5, $5, -16
        lqx     $6, $10, $5
        \instruction $6, $6, \operand
        stqx    $6, $10, $5
2:      brnz    $5, 1b
        .endm

        ilhu    $13, SCRATCH@h
        rotqbyi $3, $3, 4               # this SPE's number
        brnz    $3, second

first:  dma     GET, $10, $11, 1024
        wait
        each    a, $6
        dma     PUT, $10, $13, 1024
        ila     $14, ready + 12         # a signal is the last word of its quadword
        ilhu    $15, SIGNAL_OF_SPE1@h
        iohl    $15, SIGNAL_OF_SPE1@l
        dma     SNDSIG, $14, $15, 4
        wait
        stop    0x2000

second: rdch    $6, $SPU_RdSigNotify1
        il      $6, 100
pause:  ai      $6, $6, -1
        brnz    $6, pause
        dma     GET, $10, $13, 1024
        wait
        each    ai, 1
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000

        .data
        .balign 16
ready:  .long   0, 0, 0, 1
