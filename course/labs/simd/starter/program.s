        dma     GET, $10, $11, 1024
        wait
        il      $5, 1024                # bytes left
top:    ai      $5, $5, -4
        lqx     $6, $10, $5
        rotqby  $7, $6, $5              # the word to the preferred slot
        a       $7, $7, $7
        ai      $7, $7, 1
        cwx     $8, $10, $5
        shufb   $6, $7, $6, $8          # and back among its neighbours
        stqx    $6, $10, $5
        brnz    $5, top
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000
