# The SPEs share out 16 blocks of main memory,
# and add 1 to every word. Run it, and look at
# the timeline. Then try 1 SPE, and 8.

        .set    BLOCKS, 16
        .set    BYTES, 4096

# Copies a block between `buffer` and main
# memory, and waits.
        .macro  dma command
        wrch    $MFC_LSA, $10
        wrch    $MFC_EAL, $11
        wrch    $MFC_Size, $12
        il      $20, \command
        wrch    $MFC_Cmd, $20
        il      $20, 1
        wrch    $MFC_WrTagMask, $20
        il      $20, 2
        wrch    $MFC_WrTagUpdate, $20
        rdch    $20, $MFC_RdTagStat
        .endm

        rotqbyi $3, $3, 4  # this SPE's number
        rotqbyi $4, $4, 4  # the array's address
        rotqbyi $5, $5, 4  # the number of SPEs
        ila     $10, buffer
        il      $12, BYTES
        il      $13, 0     # blocks done

block:  mpy     $11, $3, $12
        a       $11, $11, $4
        dma     0x40       # get

        il      $6, BYTES
        hbrr    back, word # try it without this
word:   ai      $6, $6, -16
        lqx     $7, $10, $6
        ai      $7, $7, 1  # four words at once
        stqx    $7, $10, $6
back:   brnz    $6, word

        dma     0x20       # put
        ai      $13, $13, 1
        a       $3, $3, $5
        cgti    $8, $3, BLOCKS - 1
        brz     $8, block

        wrch    $SPU_WrOutMbox, $13
        stop    0x2000

        .section .bss
        .balign 128
buffer: .space  BYTES
