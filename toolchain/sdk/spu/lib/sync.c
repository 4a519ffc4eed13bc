/* libsync.h, by getllar and putllc. */
#include <libsync.h>
#include <stdbool.h>

#define LINE_BYTES 128

static volatile uint32_t line[LINE_BYTES / 4] __attribute__((aligned(LINE_BYTES)));

static uint32_t load_reserved(eaddr_t word)
{
    mfc_getllar(line, word & -LINE_BYTES, 0, 0);
    mfc_read_atomic_status();
    return line[word % LINE_BYTES / 4];
}

static bool store_conditional(eaddr_t word, uint32_t value)
{
    line[word % LINE_BYTES / 4] = value;
    spu_dsync();
    mfc_putllc(line, word & -LINE_BYTES, 0, 0);
    return !(mfc_read_atomic_status() & MFC_PUTLLC_STATUS);
}

#include <bits/sync_algorithms.h>
