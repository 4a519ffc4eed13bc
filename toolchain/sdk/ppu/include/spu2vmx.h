/* The SPU's generic intrinsics, for the PPE: the SPU's own overloads, over si2vmx.h. */
#ifndef _SPU2VMX_H
#define _SPU2VMX_H

#include <si2vmx.h>

/* An operand as an instruction takes it: a number is in the preferred slot. */
#define __SPU_OPERAND(value)                                                                       \
    __extension__({                                                                                \
        qword __operand = {0};                                                                     \
                                                                                                   \
        __builtin_memcpy(&__operand, &value, sizeof value);                                        \
        __operand;                                                                                 \
    })

#define __SPU_IS1(op, Result, name, A)                                                             \
    __SPU_GENERIC Result name(A __a) { return (Result)si_##op(__SPU_OPERAND(__a)); }
#define __SPU_IS2(op, Result, name, A, B)                                                          \
    __SPU_GENERIC Result name(A __a, B __b)                                                        \
    {                                                                                              \
        return (Result)si_##op(__SPU_OPERAND(__a), __SPU_OPERAND(__b));                            \
    }
#define __SPU_IS3(op, Result, name, A, B, C)                                                       \
    __SPU_GENERIC Result name(A __a, B __b, C __c)                                                 \
    {                                                                                              \
        return (Result)si_##op(__SPU_OPERAND(__a), __SPU_OPERAND(__b), __SPU_OPERAND(__c));        \
    }
#define __SPU_FOURTH(a, b, c, fourth, ...) fourth
#define __SPU_IS(op, Result, name, ...)                                                            \
    __SPU_FOURTH(__VA_ARGS__, __SPU_IS3, __SPU_IS2, __SPU_IS1, )(op, Result, name, __VA_ARGS__)
#define __SPU_IS_SCALED(op, Result, name, V)                                                       \
    __SPU_GENERIC Result name(V __a, int __scale) { return (Result)si_##op((qword)__a, __scale); }

#define __SPU_SPLAT(V, scalar)                                                                     \
    __extension__({                                                                                \
        V __all = {0};                                                                             \
        unsigned int __i;                                                                          \
                                                                                                   \
        for (__i = 0; __i < 16 / sizeof __all[0]; __i++)                                           \
            __all[__i] = scalar;                                                                   \
        __all;                                                                                     \
    })

#ifdef __cplusplus
extern "C++" {
#endif
#include <bits/spu_generic.h>
#ifdef __cplusplus
}
#endif

#define spu_hcmpeq(a, b) __SI_HALT_IF((a) == (b))
#define spu_hcmpgt(a, b) __SI_HALT_IF((a) > (b))
#define spu_stop si_stop
#define spu_sync si_sync
#define spu_sync_c si_syncc
#define spu_dsync si_dsync
#define spu_mffpscr() ((vec_uint4)si_fscrrd())
#define spu_mtfpscr(...) ((void)(__VA_ARGS__))
#define spu_mfspr(number) 0u
#define spu_mtspr(number, word) ((void)(word))
#define spu_readch(channel) 0u
#define spu_readchcnt(channel) 0u
#define spu_readchqw(channel) ((vec_uint4)si_rdch(channel))
#define spu_writech(channel, word) ((void)(word))
#define spu_writechqw(channel, ...) ((void)(__VA_ARGS__))
#define spu_mfcstat(update) 0u
#define spu_ienable() ((void)0)
#define spu_idisable() ((void)0)
#define __align_hint(pointer, base, offset) ((void)0)

#endif
