#ifndef _SETJMP_H
#define _SETJMP_H

#include <bits/declarations.h>

/* The link register, the stack pointer and $80 to $127. */
typedef __vector unsigned int jmp_buf[50];

__BEGIN_DECLS
int setjmp(jmp_buf) __attribute__((__returns_twice__));
void longjmp(jmp_buf, int) __SPU_NORETURN;
#define setjmp setjmp
__END_DECLS

#endif
