# Streams 16 KiB blocks from main memory, four in flight, and computes nothing.
        .set    BLOCKS, 4000
        .set    BYTES, 16384
        .text
        .global _start
_start: rotqbyi $3, $3, 4               # this SPE's index
        shli    $10, $3, 24             # its 16 MiB of main memory
        il      $11, 0                  # blocks so far
        ila     $12, BYTES
        il      $13, 0x40               # get
        il      $14, 2                  # wait for all tags in the mask
        il      $15, 1
        ila     $16, BLOCKS
        ila     $17, 0x10000
loop:   andi    $20, $11, 3             # the buffer, and its tag
        shl     $21, $15, $20
        wrch    $MFC_WrTagMask, $21
        wrch    $MFC_WrTagUpdate, $14
        rdch    $21, $MFC_RdTagStat
        shli    $22, $20, 14
        a       $22, $22, $17
        andi    $23, $11, 511
        shli    $23, $23, 14
        a       $23, $23, $10
        wrch    $MFC_LSA, $22
        wrch    $MFC_EAL, $23
        wrch    $MFC_Size, $12
        wrch    $MFC_TagID, $20
        wrch    $MFC_Cmd, $13
        ai      $11, $11, 1
        ceq     $24, $11, $16
        brz     $24, loop
        il      $21, 15
        wrch    $MFC_WrTagMask, $21
        wrch    $MFC_WrTagUpdate, $14
        rdch    $21, $MFC_RdTagStat
        stop    0x2000
