# Each SPE starts at its own block, and then does all the rest.
        rotqbyi $3, $3, 4               # this SPE's number
        rotqbyi $4, $5, 4               # the number of SPEs
        ila     $9, 0xffff
next:   shli    $6, $3, 14
        a       $13, $11, $6
        a       $14, $12, $6
        dma     GET, $10, $13, 16384
        wait
        il      $5, 16384
        hbrr    back, top
top:    ai      $5, $5, -16
        lqx     $6, $10, $5
        .rept   8
        shli    $7, $6, 2
        ai      $6, $6, 1
        a       $6, $6, $7
        .endr
        and     $6, $6, $9
        stqx    $6, $10, $5
back:   brnz    $5, top
        dma     PUT, $10, $14, 16384
        wait
        ai      $3, $3, 1
        cgti    $6, $3, 7
        brz     $6, next
done:   stop    0x2000
