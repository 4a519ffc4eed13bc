        dma     GET, $10, $11, 1024
        wait
        il      $5, 1024                # bytes left
top:    ai      $5, $5, -16
        lqx     $6, $10, $5
        a       $6, $6, $6
        ai      $6, $6, 1
        stqx    $6, $10, $5
        brnz    $5, top
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000
