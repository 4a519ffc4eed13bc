# Its gets overlap, but it uses no list.
        lr      $4, $10
        il      $5, 64
next:   dma     GET, $4, $11, 16
        ai      $4, $4, 16
        ai      $11, $11, 256
        ai      $5, $5, -1
        brnz    $5, next
        wait
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000
