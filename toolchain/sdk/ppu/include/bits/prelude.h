/* Read before every source of C or C++. It teaches the assembler the Cell's own mnemonics, and
   frees the names that Clang keeps for IBM's XL compiler. */
#ifndef _BITS_PRELUDE_H
#define _BITS_PRELUDE_H
#ifndef __ASSEMBLER__

#define __PPU_HINT(name, r) ".macro " #name "\nor " #r "," #r "," #r "\n.endm\n"
#define __PPU_INDEXED(name, code)                                                                  \
    ".macro " #name " v, a, b\n.long 31<<26 | \\v<<21 | \\a<<16 | \\b<<11 | " #code "<<1\n.endm\n"

__asm__(".ifndef .Lcell_mnemonics\n.set .Lcell_mnemonics, 1\n"
        __PPU_HINT(cctpl, 1) __PPU_HINT(cctpm, 2) __PPU_HINT(cctph, 3) __PPU_HINT(db8cyc, 28)
        __PPU_HINT(db10cyc, 29) __PPU_HINT(db12cyc, 30) __PPU_HINT(db16cyc, 31)
        __PPU_INDEXED(lvlx, 519) __PPU_INDEXED(lvlxl, 775) __PPU_INDEXED(lvrx, 551)
        __PPU_INDEXED(lvrxl, 807) __PPU_INDEXED(stvlx, 647) __PPU_INDEXED(stvlxl, 903)
        __PPU_INDEXED(stvrx, 679) __PPU_INDEXED(stvrxl, 935) ".endif");

#undef __dcbf
#undef __dcbst
#undef __dcbt
#undef __dcbtst
#undef __dcbz
#undef __eieio
#undef __fcfid
#undef __fctid
#undef __fctidz
#undef __fctiw
#undef __fctiwz
#undef __fmadd
#undef __fmadds
#undef __fmsub
#undef __fmsubs
#undef __fnabs
#undef __fnmadd
#undef __fnmadds
#undef __fnmsub
#undef __fnmsubs
#undef __fres
#undef __frsqrte
#undef __fsel
#undef __fsels
#undef __fsqrt
#undef __fsqrts
#undef __isync
#undef __ldarx
#undef __lwarx
#undef __lwsync
#undef __mfspr
#undef __mtfsb0
#undef __mtfsb1
#undef __mtfsf
#undef __mtfsfi
#undef __mtspr
#undef __mulhd
#undef __mulhdu
#undef __mulhw
#undef __mulhwu
#undef __rldimi
#undef __rlwimi
#undef __rlwnm
#undef __setflm
#undef __stdcx
#undef __stwcx
#undef __sync

#endif
#endif
