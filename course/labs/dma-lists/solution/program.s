        ila     $4, list
        dma     GET + 4, $10, $4, 64 * 8
        wait
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000

        .data
        .balign 8
        .set    row, INPUT
list:   .rept   64
        .long   16, row
        .set    row, row + 256
        .endr
