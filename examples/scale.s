# Each SPE doubles its own 64 words of main memory, prints a line and mails back their new sum.
#
#     cellsim exec examples/scale.s --spes 2 --load 0x10000=words.bin --dump 0x10000:512=out.bin

        .set    BYTES, 256
        .set    TAG, 1

        .macro  dma command
        wrch    $MFC_LSA, $10
        wrch    $MFC_EAL, $4
        il      $20, BYTES
        wrch    $MFC_Size, $20
        il      $20, TAG
        wrch    $MFC_TagID, $20
        il      $20, \command
        wrch    $MFC_Cmd, $20
        il      $20, 1 << TAG
        wrch    $MFC_WrTagMask, $20
        il      $20, 2                  # wait for all masked tags
        wrch    $MFC_WrTagUpdate, $20
        rdch    $20, $MFC_RdTagStat
        .endm

        .text
        .global _start
_start: rotqbyi $3, $3, 4               # the arguments have 64 bits: take the low words
        rotqbyi $4, $4, 4
        stqr    $3, arguments
        mpyi    $5, $3, BYTES
        a       $4, $4, $5
        ila     $10, buffer
        dma     0x40                    # get

        il      $3, 0
        il      $5, BYTES
        hbrr    back, top
top:    ai      $5, $5, -16
        lqx     $6, $10, $5
        a       $6, $6, $6
        stqx    $6, $10, $5
        a       $3, $3, $6
back:   brnz    $5, top
        dma     0x20                    # put

        rotqbyi $6, $3, 8
        a       $3, $3, $6
        rotqbyi $6, $3, 4
        a       $3, $3, $6
        stqr    $3, arguments + 16
        wrch    $SPU_WrOutMbox, $3
        stop    0x2100                  # call the host...
        .long   call + (37 << 24)       # ...for vprintf
        stop    0x2000

        .data
        .balign 16
call:   .long   format, 0, 0, 0, arguments, 0, 0, 0, 0, 0, 0, 0
arguments: .space 32
format: .asciz  "SPE %d: sum %d\n"

        .section .bss
        .balign 128
buffer: .space  BYTES
