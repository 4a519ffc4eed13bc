        dma     GET, $10, $11, 4096
        wait
        lr      $4, $10
        il      $5, 4096                # bytes left
        hbrr    back, top
        .balign 8
top:    .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        lqd     $(20 + \n), (16 * \n)($4)
        .endr
        ai      $20, $20, 7;    lnop
        ai      $21, $21, 7;    lnop
        .irp    n, 0, 1, 2, 3, 4, 5
        ai      $(22 + \n), $(22 + \n), 7
        stqd    $(20 + \n), (16 * \n)($4)
        .endr
        ai      $5, $5, -128;   stqd $26, 96($4)
        nop;                    stqd $27, 112($4)
        ai      $4, $4, 128
back:   brnz    $5, top
        dma     PUT, $10, $12, 4096
        wait
        stop    0x2000
