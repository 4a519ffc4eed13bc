# It has two buffers, but waits for both transfers before it computes.
        .macro  triple block
        lr      $4, \block
        il      $5, 16384 / 128
        hbrr    2f, 1f
        .balign 8
1:      .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        lqd     $(20 + \n), (16 * \n)($4)
        .endr
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        a       $(30 + \n), $(20 + \n), $(20 + \n)
        .endr
        a       $20, $20, $30
        a       $21, $21, $31
        .irp    n, 0, 1, 2, 3, 4, 5
        a       $(22 + \n), $(22 + \n), $(32 + \n)
        stqd    $(20 + \n), (16 * \n)($4)
        .endr
        ai      $5, $5, -1;     stqd $26, 96($4)
        nop;                    stqd $27, 112($4)
        ai      $4, $4, 128
2:      brnz    $5, 1b
        .endm

        il      $13, 16384
        .macro  step block, tag, other, other_tag
        wait    1<<\tag
        a       $11, $11, $13
        dma     GET + 2, \other, $11, 16384, \other_tag
        wait    3
        triple  \block
        dma     PUT, \block, $12, 16384, \tag
        a       $12, $12, $13
        .endm

        a       $15, $10, $13           # the second half
        il      $14, 8                  # pairs of blocks left
        dma     GET, $10, $11, 16384, 0
next:   step    $10, 0, $15, 1
        step    $15, 1, $10, 0
        ai      $14, $14, -1
        brnz    $14, next
        wait    3
        stop    0x2000
