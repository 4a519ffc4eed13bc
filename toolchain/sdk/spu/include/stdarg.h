/* Variable arguments, by the SPU's ABI. */
#ifndef _STDARG_H
#define _STDARG_H

#include <bits/declarations.h>

typedef struct __spu_va_list {
    char *__next_arg __attribute__((__aligned__(16)));
    char *__caller_stack __attribute__((__aligned__(16)));
} va_list;
typedef va_list __gnuc_va_list;

/* Each argument fills whole quadwords. Those from registers lie just below the caller's stack
   pointer, and the rest above its back chain and saved link register. */
__SPU_INLINE void *__spu_next_argument(va_list *__list, unsigned int __size)
{
    char *__at = __list->__next_arg;

    __size = (__size + 15) & ~15u;
    if (__at <= __list->__caller_stack && __at + __size > __list->__caller_stack)
        __at = __list->__caller_stack + 32;
    __list->__next_arg = __at + __size;
    return __builtin_assume_aligned(__at, 16);
}

#pragma push_macro("__builtin_va_list")
#undef __builtin_va_list
typedef __builtin_va_list __clang_va_list;
#pragma pop_macro("__builtin_va_list")

#define va_start(list, last) __builtin_stdarg_start(*(__clang_va_list *)&(list), last)
#define va_arg(list, type) (*(__typeof__(type) *)__spu_next_argument(&(list), sizeof(type)))
#define va_copy(to, from) ((void)((to) = (from)))
#define __va_copy va_copy
#define va_end(list) ((void)(list))

#endif
