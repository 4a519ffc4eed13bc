/* An SPE context, and the system call through which cellsim runs it. */
#ifndef CONTEXT_H
#define CONTEXT_H

#include <libspe2.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define SPE_CALL 4000

enum operation {
    INFO,
    CREATE,
    DESTROY,
    LOAD,
    RUN,
    OUTPUT,
    MAP,
    READ,
    WRITE,
    WAIT,
    SET_OWN_BIT,
    INPUT
};

enum information { USABLE_SPES, PHYSICAL_SPES, CHIPS, LOCAL_STORE_BYTES };

/* What WAIT can wait for. */
enum condition {
    OUTBOUND_MAIL = 1,
    INTERRUPT_MAIL = 2,
    INBOUND_ROOM = 4,
    ANY_TAG_IDLE = 8,
    ALL_TAGS_IDLE = 16,
    QUEUE_ROOM = 32,
    OWN_BIT = 64
};

struct interest {
    uint32_t id, wanted, ready;
};

/* The problem-state area lies so far above the local store, and its registers at these offsets. */
#define PROBLEM_STATE 0x40000

enum offset {
    COMMAND_AREA = 0x3000,
    MFC_LSA = 0x3004,
    MFC_EAH = 0x3008,
    MFC_EAL = 0x300c,
    MFC_SIZE_TAG = 0x3010,
    MFC_COMMAND = 0x3014,
    QUERY_MASK = 0x321c,
    TAG_STATUS = 0x322c,
    CONTROL_AREA = 0x4000,
    INTERRUPT_MAILBOX = 0x4000,
    OUTBOUND_MAILBOX = 0x4004,
    INBOUND_MAILBOX = 0x400c,
    MAILBOX_STATUS = 0x4014,
    SIGNAL_1_AREA = 0x14000,
    SIGNAL_1 = 0x1400c,
    SIGNAL_2_AREA = 0x1c000,
    SIGNAL_2 = 0x1c00c
};

struct mailbox {
    pthread_mutex_t lock;
    /* Counts the words that have passed, so that a thread can tell whether a status is stale. */
    volatile unsigned int passed;
};

struct stop {
    spe_stop_info_t info;
    struct stop *next;
};

struct spe_context {
    long id;
    unsigned int flags, entry;
    /* The local store's address, once the context is tied to one SPE. */
    char *volatile mapped;
    /* Otherwise where it was when there had been so many crowdings. */
    char *volatile last_address;
    volatile int crowdings;
    struct spe_gang_context *gang;
    struct spe_context *next_in_gang, *neighbour;
    /* In the order of their bytes in the status register, from the lowest. */
    struct mailbox mailboxes[3];
    /* Guards the rest. */
    pthread_mutex_t lock;
    /* The tags of proxy commands whose end nobody has asked about. */
    unsigned int open_tags;
    /* Stops that spe_stop_info_read has yet to give, oldest first. */
    struct stop *stops, *last_stop;
};

struct spe_gang_context {
    struct spe_context *members;
    bool has_run, is_destroyed;
};

static inline long spe_call(enum operation operation, long a, long b, long c)
{
    return syscall(SPE_CALL, (long)operation, a, b, c);
}

static inline int fail(int error)
{
    errno = error;
    return -1;
}

static inline void *no_pointer(int error)
{
    errno = error;
    return NULL;
}

static inline int wait_for(struct spe_context *spe, enum condition wanted)
{
    struct interest interest = {spe->id, wanted, 0};

    return spe_call(WAIT, (long)&interest, 1, -1) < 0 ? -1 : 0;
}

/* These go through the mapped area with SPE_MAP_PS, and through Linux otherwise. */
uint32_t __spe_read(struct spe_context *, enum offset);
void __spe_write(struct spe_context *, enum offset, uint32_t);

/* The local store's address. Unless it `pins`, that holds only until the thread next blocks. */
char *__spe_map(struct spe_context *, bool pins);

#endif
