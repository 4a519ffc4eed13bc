/* libspe2: mailboxes and signals. */
#include "context.h"

enum kind { OUTBOUND, INBOUND, INTERRUPT };

static const enum offset registers[] = {OUTBOUND_MAILBOX, INBOUND_MAILBOX, INTERRUPT_MAILBOX};
static const enum condition conditions[] = {OUTBOUND_MAIL, INBOUND_ROOM, INTERRUPT_MAIL};

/* The words that can pass now. */
static int status(struct spe_context *spe, enum kind kind)
{
    return spe ? (int)(__spe_read(spe, MAILBOX_STATUS) >> 8 * kind & 0xff) : fail(ESRCH);
}

/* Passes as many words as can without waiting. A poll that finds none writes to no memory. */
static int pass(struct spe_context *spe, enum kind kind, unsigned int *words, int count)
{
    struct mailbox *box = &spe->mailboxes[kind];
    unsigned int seen = box->passed;
    int ready = status(spe, kind);

    if (!ready)
        return 0;
    pthread_mutex_lock(&box->lock);
    if (box->passed != seen)
        ready = status(spe, kind);
    if (ready > count)
        ready = count;
    for (int i = 0; i < ready; i++)
        if (kind == INBOUND)
            __spe_write(spe, registers[kind], words[i]);
        else
            words[i] = __spe_read(spe, registers[kind]);
    box->passed += ready;
    pthread_mutex_unlock(&box->lock);
    return ready;
}

static int transfer(struct spe_context *spe, enum kind kind, unsigned int *words, int count,
                    unsigned int behaviour)
{
    int least = behaviour == SPE_MBOX_ALL_BLOCKING ? count : behaviour == SPE_MBOX_ANY_BLOCKING;
    int done = 0;

    if (!spe)
        return fail(ESRCH);
    if (!words || count < 1 || behaviour < SPE_MBOX_ALL_BLOCKING ||
        behaviour > SPE_MBOX_ANY_NONBLOCKING)
        return fail(EINVAL);
    while ((done += pass(spe, kind, words + done, count - done)) < least)
        if (wait_for(spe, conditions[kind]) < 0)
            return -1;
    return done;
}

int spe_out_mbox_status(spe_context_ptr_t spe) { return status(spe, OUTBOUND); }
int spe_in_mbox_status(spe_context_ptr_t spe) { return status(spe, INBOUND); }
int spe_out_intr_mbox_status(spe_context_ptr_t spe) { return status(spe, INTERRUPT); }

int spe_out_mbox_read(spe_context_ptr_t spe, unsigned int *words, int count)
{
    return transfer(spe, OUTBOUND, words, count, SPE_MBOX_ANY_NONBLOCKING);
}

int spe_in_mbox_write(spe_context_ptr_t spe, unsigned int *words, int count, unsigned int behaviour)
{
    return transfer(spe, INBOUND, words, count, behaviour);
}

int spe_out_intr_mbox_read(spe_context_ptr_t spe, unsigned int *words, int count,
                           unsigned int behaviour)
{
    return transfer(spe, INTERRUPT, words, count, behaviour);
}

int spe_signal_write(spe_context_ptr_t spe, unsigned int which, unsigned int word)
{
    if (!spe)
        return fail(ESRCH);
    if (which != SPE_SIG_NOTIFY_REG_1 && which != SPE_SIG_NOTIFY_REG_2)
        return fail(EINVAL);
    __spe_write(spe, which == SPE_SIG_NOTIFY_REG_1 ? SIGNAL_1 : SIGNAL_2, word);
    return 0;
}
