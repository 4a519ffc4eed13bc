        dma     GET, $10, $11, 4096
        wait
        il      $9, 500
        il      $5, 4096                # bytes left
top:    ai      $5, $5, -4
        lqx     $6, $10, $5
        rotqby  $7, $6, $5
        cgt     $7, $7, $9
        brz     $7, back                # small enough
        cwx     $8, $10, $5
        shufb   $6, $9, $6, $8
        stqx    $6, $10, $5
back:   brnz    $5, top
        dma     PUT, $10, $12, 4096
        wait
        stop    0x2000
