        .set    INPUT, 0x10000          # effective addresses
        .set    OUTPUT, 0x100000
        .set    PUT, 0x20               # MFC commands
        .set    GET, 0x40

# Starts a transfer. `local` and `remote` are registers, and the rest are constants. Uses $79.
        .macro  dma command, local, remote, bytes, tag=0
        wrch    $MFC_LSA, \local
        wrch    $MFC_EAL, \remote
        il      $79, \bytes
        wrch    $MFC_Size, $79
        il      $79, \tag
        wrch    $MFC_TagID, $79
        il      $79, \command
        wrch    $MFC_Cmd, $79
        .endm

# Waits until every tag in a mask is idle. Tag n has the mask 1 << n. Uses $79.
        .macro  wait mask=1
        il      $79, \mask
        wrch    $MFC_WrTagMask, $79
        il      $79, 2
        wrch    $MFC_WrTagUpdate, $79
        rdch    $79, $MFC_RdTagStat
        .endm

        .section .bss
        .balign 128
buffer: .space  32768

        .text
        .global _start
_start: ila     $10, buffer
        ila     $11, INPUT
        ilhu    $12, OUTPUT@h

