# It sends a total for the closing 0 too.
        il      $4, 0                   # the total
next:   rdch    $3, $SPU_RdInMbox
        a       $4, $4, $3
        wrch    $SPU_WrOutMbox, $4
        brnz    $3, next
done:   stop    0x2000
