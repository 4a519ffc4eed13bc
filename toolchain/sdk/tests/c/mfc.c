/* DMA, the tag manager, timers and locks. It runs on four SPEs at once. */
#include <assert.h>
#include <libmisc.h>
#include <libsync.h>
#include <spu_timer.h>
#include <string.h>

#define SPES 4
#define TURNS 10

enum { MUTEX = 0x1000, CONDITION = 0x1084, ARRIVED = 0x1108, COUNT = 0x1204, GUARDED = 0x1300 };

static void tags(void)
{
    assert(mfc_tag_reserve() == 0 && mfc_multi_tag_reserve(30) == 1);
    assert(mfc_multi_tag_reserve(2) == MFC_TAG_INVALID && mfc_tag_reserve() == 31);
    assert(mfc_tag_reserve() == MFC_TAG_INVALID && mfc_tag_release(32) == MFC_TAG_INVALID);
    assert(mfc_tag_release(5) == MFC_TAG_VALID && mfc_tag_release(5) == MFC_TAG_INVALID);
    assert(mfc_multi_tag_release(4, 2) == MFC_TAG_INVALID && mfc_tag_reserve() == 5);
    assert(mfc_multi_tag_release(0, 32) == MFC_TAG_VALID);
}

static void transfers(unsigned int base)
{
    static char out[3000] __attribute__((aligned(128))), in[3000] __attribute__((aligned(128)));
    static volatile mfc_list_element_t list[2] __attribute__((aligned(16)));

    for (size_t i = 0; i < sizeof out; i++)
        out[i] = i * 7 + i / 256;
    copy_from_ls(base + 3, (uintptr_t)out + 3, 2500);
    assert(copy_to_ls((uintptr_t)in + 6, base + 1, 2504) == 2504);
    assert(memcmp(in + 8, out + 3, 2500) == 0 && in[7] == 0 && in[2508] == 0);

    list[0].size = 16, list[0].eal = base + 256;
    list[1].size = 32, list[1].eal = base + 64;
    mfc_getl(in, 0, list, sizeof list, 3, 0, 0);
    mfc_putf(in, (void *)base, 48, 3, 0, 0);
    mfc_getb(in + 128, base, 48, 3, 0, 0);
    mfc_write_tag_mask(1 << 3);
    assert(mfc_read_tag_status_all() == 1 << 3 && mfc_stat_cmd_queue() == 16);
    assert(memcmp(in + 128, out + 256, 16) == 0 && memcmp(in + 144, out + 64, 32) == 0);
}

static void locks(void)
{
    for (int turn = 0; turn < TURNS; turn++) {
        atomic_inc(COUNT);
        mutex_lock(MUTEX);
        atomic_set(GUARDED, atomic_read(GUARDED) + 1);
        _mutex_unlock(MUTEX);
    }
    mutex_lock(MUTEX);
    if (atomic_inc_return(ARRIVED) == SPES - 1)
        cond_broadcast(CONDITION);
    else
        cond_wait(CONDITION, MUTEX);
    mutex_unlock(MUTEX);
    assert(atomic_read(COUNT) == SPES * TURNS && atomic_read(GUARDED) == SPES * TURNS);
}

static void own_locks(eaddr_t word)
{
    assert(read_trylock(word) && read_trylock(word) && !write_trylock(word));
    read_unlock(word);
    assert(atomic_dec_if_positive(word) == 0 && atomic_dec_if_positive(word) == -1);
    assert(write_trylock(word) && !read_trylock(word));
}

static volatile int ticks;

static void tick(int id)
{
    if (++ticks == 5)
        spu_timer_stop(id);
}

static void timers(void)
{
    int id = spu_timer_alloc(200, tick);
    unsigned int turns = 0, sum = 0;
    uint64_t start, elapsed;

    assert(spu_timer_start(id) == SPU_TIMER_ERR_NOCLOCK && spu_clock_read() == 0);
    spu_slih_register(MFC_DECREMENTER_EVENT, spu_clock_slih);
    spu_clock_start();
    start = spu_clock_read();
    assert(spu_timer_start(id) == 0 && spu_clock_stop() == SPU_CLOCK_ERR_TIMERS_ACTIVE);
    while (ticks < 5)
        sum ^= sum << 1 ^ ++turns;
    elapsed = spu_clock_read() - start;
    assert(elapsed >= 1000 && elapsed < 1200);
    assert(spu_timer_free(id) == 0 && spu_clock_stop() == 0);

    /* The interrupts left the loop's registers alone. */
    for (unsigned int turn = 1, again = 0; turn <= turns; turn++) {
        again ^= again << 1 ^ turn;
        assert(turn < turns || again == sum);
    }
}

int main(unsigned long long spe, unsigned long long argp, unsigned long long envp)
{
    assert(argp == 0x10000 && envp == 0x100000002);
    tags();
    transfers(argp + spe * 0x1000);
    locks();
    own_locks(0x2000 + spe * 128);
    timers();
    return 0;
}
