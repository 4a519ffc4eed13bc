        dma     GET, $10, $11, 4096
        wait
        il      $9, 500
        il      $5, 4096                # bytes left
        hbrr    back, top
top:    ai      $5, $5, -16
        lqx     $6, $10, $5
        cgt     $7, $6, $9
        selb    $6, $6, $9, $7
        stqx    $6, $10, $5
back:   brnz    $5, top
        dma     PUT, $10, $12, 4096
        wait
        stop    0x2000
