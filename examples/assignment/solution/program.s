        .macro  dma command, address
        ila     $20, quadword
        wrch    $MFC_LSA, $20
        ila     $20, \address
        wrch    $MFC_EAL, $20
        il      $20, 16
        wrch    $MFC_Size, $20
        il      $20, \command
        wrch    $MFC_Cmd, $20
        il      $20, 1
        wrch    $MFC_WrTagMask, $20
        il      $20, 2
        wrch    $MFC_WrTagUpdate, $20
        rdch    $20, $MFC_RdTagStat
        .endm

        dma     0x40, 0x10000           # get
        lqr     $3, quadword
        rdch    $4, $SPU_RdInMbox
        rdch    $5, $SPU_RdInMbox
        a       $4, $4, $5
        ila     $6, 0x10203             # bytes 0 to 3, four times
        shufb   $4, $4, $4, $6
        a       $3, $3, $4
        stqr    $3, quadword
        dma     0x20, 0x20000           # put
        stop    0x2000

        .data
        .balign 16
quadword: .space 16
