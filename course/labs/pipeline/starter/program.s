        .set    BLOCKS, 8
        .set    SNDSIG, 0xa0            # add 2 to a command to put it behind a fence
        .set    STORES, 0xf0000000
        .set    SIGNAL, 0x5400c         # from the start of an SPE's local store

        rotqbyi $3, $3, 4               # this SPE's number
        rotqbyi $4, $5, 4               # the number of SPEs
        ila     $9, 0x10203
        shufb   $3, $3, $3, $9          # in every lane
        ai      $6, $3, 1
        ceq     $20, $6, $4             # whether it is the last
        shli    $6, $6, 20
        ilhu    $21, STORES@h
        a       $21, $21, $6            # the next SPE's local store
        ilhu    $22, SIGNAL@h
        iohl    $22, SIGNAL@l
        a       $22, $22, $21           # its signal register
        shli    $6, $3, 15
        a       $11, $11, $6            # what the SPE before has left, after the input
        ila     $6, 32768
        a       $23, $11, $6            # where this one leaves its blocks
        selb    $23, $23, $12, $20
        il      $24, 0                  # blocks done
        il      $25, 0                  # blocks that have arrived
        ila     $26, counts + 12        # a signal is the last word of its quadword

next:   shli    $13, $24, 12
        a       $14, $10, $13           # the block in the buffer
        brz     $3, fetch
check:  cgt     $6, $25, $24
        brnz    $6, fetch
        rdch    $25, $SPU_RdSigNotify1
        br      check
fetch:  a       $15, $11, $13
        dma     GET, $14, $15, 4096, 1
        wait    2

work:   il      $5, 4096
        hbrr    back, top
top:    ai      $5, $5, -16
        lqx     $6, $14, $5
        a       $6, $6, $6
        a       $6, $6, $3
        stqx    $6, $14, $5
back:   brnz    $5, top

        a       $15, $23, $13
        dma     PUT, $14, $15, 4096
        brnz    $20, sent
        dma     SNDSIG + 2, $26, $22, 4
sent:   ai      $26, $26, 16
        ai      $24, $24, 1
        ceqi    $6, $24, BLOCKS
        brz     $6, next
        wait
        stop    0x2000

        .data
        .balign 16
counts: .irp    n, 1, 2, 3, 4, 5, 6, 7, 8
        .long   0, 0, 0, \n
        .endr
