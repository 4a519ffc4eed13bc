/* libsync.h, by lwarx and stwcx. */
#include <libsync.h>
#include <ppu_intrinsics.h>
#include <stdbool.h>
#include <stdint.h>

static uint32_t load_reserved(eaddr_t word)
{
    uint32_t value = __lwarx((void *)(uintptr_t)word);

    __isync();
    return value;
}

static bool store_conditional(eaddr_t word, uint32_t value)
{
    __lwsync();
    return __stwcx((void *)(uintptr_t)word, value);
}

#include <bits/sync_algorithms.h>
