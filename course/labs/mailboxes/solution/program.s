        il      $4, 0                   # the total
next:   rdch    $3, $SPU_RdInMbox
        brz     $3, done
        a       $4, $4, $3
        wrch    $SPU_WrOutMbox, $4
        br      next
done:   stop    0x2000
