/* libspe2: DMA that the PPE starts. Between calls, the query mask holds the open tags, which is
   what SPE_EVENT_TAG_GROUP waits on. */
#include "context.h"

#include <cbe_mfc.h>

/* Linux keeps the other tags for itself. */
#define TAGS 16
#define REFUSED 3

static bool is_sound(unsigned int ls, uintptr_t ea, unsigned int size)
{
    unsigned int alignment = size && size < MFC_MIN_DMA_SIZE ? size : MFC_MIN_DMA_SIZE;

    return size <= MFC_MAX_DMA_SIZE && !(alignment & (alignment - 1)) &&
           !((ls | size) & (alignment - 1)) && !((ls ^ ea) % MFC_MIN_DMA_SIZE);
}

static void set_open_tags(struct spe_context *spe, unsigned int tags)
{
    __spe_write(spe, QUERY_MASK, spe->open_tags = tags);
}

static int queue(struct spe_context *spe, unsigned int ls, uintptr_t ea, unsigned int size,
                 unsigned int tag, unsigned int command)
{
    bool is_queued;

    if (!spe)
        return fail(ESRCH);
    if (tag >= (spe->flags & SPE_MAP_PS ? 32 : TAGS) || !is_sound(ls, ea, size))
        return fail(EINVAL);
    do {
        pthread_mutex_lock(&spe->lock);
        __spe_write(spe, MFC_LSA, ls);
        __spe_write(spe, MFC_EAH, (uint64_t)ea >> 32);
        __spe_write(spe, MFC_EAL, ea);
        __spe_write(spe, MFC_SIZE_TAG, size << 16 | tag);
        __spe_write(spe, MFC_COMMAND, command);
        is_queued = !(__spe_read(spe, MFC_COMMAND) & REFUSED);
        if (is_queued && !(spe->open_tags >> tag & 1))
            set_open_tags(spe, spe->open_tags | 1u << tag);
        pthread_mutex_unlock(&spe->lock);
    } while (!is_queued && wait_for(spe, QUEUE_ROOM) == 0);
    return is_queued ? 0 : -1;
}

#define COMMAND(name, command)                                                                     \
    int spe_mfcio_##name(spe_context_ptr_t spe, unsigned int ls, void *ea, unsigned int size,      \
                         unsigned int tag, unsigned int tid, unsigned int rid)                     \
    {                                                                                              \
        return queue(spe, ls, (uintptr_t)ea, size, tag, MFC_CMD_WORD(tid, rid, command));          \
    }
COMMAND(put, MFC_PUT_CMD)
COMMAND(putb, MFC_PUTB_CMD)
COMMAND(putf, MFC_PUTF_CMD)
COMMAND(get, MFC_GET_CMD)
COMMAND(getb, MFC_GETB_CMD)
COMMAND(getf, MFC_GETF_CMD)

int spe_mfcio_tag_status_read(spe_context_ptr_t spe, unsigned int mask, unsigned int behaviour,
                              unsigned int *idle)
{
    int result = 0;

    if (!spe)
        return fail(ESRCH);
    if (!idle || behaviour < SPE_TAG_ALL || behaviour > SPE_TAG_IMMEDIATE)
        return fail(EINVAL);
    /* A transfer ends without any thread's help, so this may wait with the lock. */
    pthread_mutex_lock(&spe->lock);
    mask = mask ? mask : spe->open_tags;
    __spe_write(spe, QUERY_MASK, mask);
    if (mask && behaviour != SPE_TAG_IMMEDIATE)
        result = wait_for(spe, behaviour == SPE_TAG_ALL ? ALL_TAGS_IDLE : ANY_TAG_IDLE);
    *idle = __spe_read(spe, TAG_STATUS);
    set_open_tags(spe, spe->open_tags & ~*idle);
    pthread_mutex_unlock(&spe->lock);
    return result;
}

/* A simulated write to a local store is visible to all once its sender sees it end, so there is
   never anything to wait for. */
int spe_mssync_start(spe_context_ptr_t spe) { return spe ? 0 : fail(ESRCH); }
int spe_mssync_status(spe_context_ptr_t spe) { return spe ? 0 : fail(ESRCH); }
