# Only the deadlock is mended.
        dma     GET, $10, $11, 1024, 2
        wait    2
        il      $5, 1024
        hbrr    back, top
top:    ai      $5, $5, -16
        lqx     $6, $10, $5
        ai      $6, $6, 1
        stqx    $6, $10, $5
back:   brnz    $5, top
        dma     PUT, $10, $12, 1024, 0
        il      $6, 1
        wrch    $MFC_WrTagMask, $6
        il      $6, 2
        wrch    $MFC_WrTagUpdate, $6
        rdch    $6, $MFC_RdTagStat
        il      $6, 256
        wrch    $SPU_WrOutMbox, $6
        stop    0x2000
