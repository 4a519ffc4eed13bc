        il      $4, 0                   # the total
next:   rdch    $3, $SPU_RdInMbox
        wrch    $SPU_WrOutMbox, $3
done:   stop    0x2000
