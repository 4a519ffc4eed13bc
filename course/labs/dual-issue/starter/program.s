        dma     GET, $10, $11, 4096
        wait
        lr      $4, $10
        il      $5, 4096                # bytes left
        hbrr    back, top
        .balign 8
top:    lqd     $20, 0($4)
        ai      $20, $20, 7
        stqd    $20, 0($4)
        ai      $5, $5, -16
        ai      $4, $4, 16
back:   brnz    $5, top
        dma     PUT, $10, $12, 4096
        wait
        stop    0x2000
