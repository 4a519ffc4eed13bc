        .set    LOCK, 0x80000
        .set    GETLLAR, 0xd0
        .set    PUTLLC, 0xb4
        .set    PUTLLUC, 0xb0
        .set    CHUNKS, 16

# Gives an atomic command for `line` and LOCK, and leaves its status in $8.
        .macro  atomic command
        dma     \command, $16, $17, 128
        rdch    $8, $MFC_RdAtomicStat
        .endm

        .macro  lock
1:      atomic  GETLLAR
        lqr     $8, line
        brnz    $8, 1b                  # another SPE holds it
        il      $8, 1
        stqr    $8, line
        atomic  PUTLLC
        brnz    $8, 1b                  # another SPE was quicker
        .endm

        .macro  unlock
        il      $8, 0
        stqr    $8, line
        atomic  PUTLLUC
        .endm

        rotqbyi $3, $3, 4               # this SPE's number, and so its first chunk
        rotqbyi $4, $5, 4               # the number of SPEs
        ila     $15, total
        ila     $16, line
        ilhu    $17, LOCK@h
next:   shli    $13, $3, 10
        a       $13, $11, $13
        dma     GET, $10, $13, 1024
        wait
        il      $5, 1024
        il      $7, 0
        hbrr    back, top
top:    ai      $5, $5, -16
        lqx     $6, $10, $5
        a       $7, $7, $6
back:   brnz    $5, top

        lock
        dma     GET, $15, $12, 16
        wait
        lqr     $6, total
        a       $6, $6, $7
        stqr    $6, total
        dma     PUT, $15, $12, 16
        wait
        unlock

        a       $3, $3, $4
        cgti    $6, $3, CHUNKS - 1
        brz     $6, next
        stop    0x2000

        .section .bss
        .balign 128
line:   .space  128
total:  .space  16
