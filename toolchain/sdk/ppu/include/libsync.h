/* The SDK's "Sync Library": atomic words and locks in main memory. Each is a word that starts at 0.
   <NAME.h> has the form _NAME, which is the same function. */
#ifndef _LIBSYNC_H
#define _LIBSYNC_H

#include <sys/cdefs.h>

typedef unsigned long long eaddr_t, atomic_ea_t, mutex_ea_t, cond_ea_t;

#define __PPU_SYNC(Result, name, ...)                                                              \
    Result name(__VA_ARGS__);                                                                      \
    Result _##name(__VA_ARGS__) __asm__(#name);

__BEGIN_DECLS
/* Those named _return give the value from before the change, and _and_test whether that was 0. */
__PPU_SYNC(int, atomic_read, atomic_ea_t)
__PPU_SYNC(void, atomic_set, atomic_ea_t, int)
__PPU_SYNC(void, atomic_add, int, atomic_ea_t)
__PPU_SYNC(int, atomic_add_return, int, atomic_ea_t)
__PPU_SYNC(void, atomic_sub, int, atomic_ea_t)
__PPU_SYNC(int, atomic_sub_return, int, atomic_ea_t)
__PPU_SYNC(int, atomic_sub_and_test, int, atomic_ea_t)
__PPU_SYNC(void, atomic_inc, atomic_ea_t)
__PPU_SYNC(int, atomic_inc_return, atomic_ea_t)
__PPU_SYNC(void, atomic_dec, atomic_ea_t)
__PPU_SYNC(int, atomic_dec_return, atomic_ea_t)
__PPU_SYNC(int, atomic_dec_and_test, atomic_ea_t)
/* Gives the old value less 1, and stores that unless it is negative. */
__PPU_SYNC(int, atomic_dec_if_positive, atomic_ea_t)

__PPU_SYNC(void, mutex_init, mutex_ea_t)
__PPU_SYNC(void, mutex_lock, mutex_ea_t)
__PPU_SYNC(int, mutex_trylock, mutex_ea_t)
__PPU_SYNC(void, mutex_unlock, mutex_ea_t)

__PPU_SYNC(void, cond_init, cond_ea_t)
__PPU_SYNC(void, cond_wait, cond_ea_t, mutex_ea_t)
__PPU_SYNC(void, cond_signal, cond_ea_t)
__PPU_SYNC(void, cond_broadcast, cond_ea_t)

__PPU_SYNC(void, read_lock, eaddr_t)
__PPU_SYNC(int, read_trylock, eaddr_t)
__PPU_SYNC(void, read_unlock, eaddr_t)
__PPU_SYNC(void, write_lock, eaddr_t)
__PPU_SYNC(int, write_trylock, eaddr_t)
__PPU_SYNC(void, write_unlock, eaddr_t)
__END_DECLS

#endif
