/* libspe2: waiting for events of several contexts. As with epoll, an event is given for as long as
   its cause lasts, and each kind in a unit of its own. */
#include "context.h"

#include <string.h>

#define KINDS 4
/* How long a handler with no registration sleeps before it looks for one, in microseconds. */
#define NAP 1000

/* In the order of the SPE_EVENT_ bits. */
static const enum condition conditions[KINDS] = {INTERRUPT_MAIL, INBOUND_ROOM, ANY_TAG_IDLE, OWN_BIT};

struct registration {
    spe_event_unit_t unit;
    struct interest interest;
};

struct handler {
    pthread_mutex_t lock;
    /* One that has just been given goes to the end, so that none starves. */
    struct registration *all;
    int count, waiters;
};

spe_event_handler_ptr_t spe_event_handler_create(void) { return calloc(1, sizeof(struct handler)); }

int spe_event_handler_destroy(spe_event_handler_ptr_t pointer)
{
    struct handler *handler = pointer;

    if (!handler)
        return fail(ESRCH);
    if (handler->waiters)
        return fail(EAGAIN);
    free(handler->all);
    free(handler);
    return 0;
}

/* Says whether it was there. */
static bool take_out(struct handler *handler, struct interest interest)
{
    for (struct registration *own = handler->all; own < handler->all + handler->count; own++)
        if (own->interest.id == interest.id && own->interest.wanted == interest.wanted) {
            memmove(own, own + 1, (handler->all + --handler->count - own) * sizeof *own);
            return true;
        }
    return false;
}

static int change(struct handler *handler, const spe_event_unit_t *event, bool adds)
{
    struct registration *all;

    if (!handler)
        return fail(ESRCH);
    if (!event || !event->spe)
        return fail(EINVAL);
    if (!(event->spe->flags & SPE_EVENTS_ENABLE) || event->events & ~SPE_EVENT_ALL_EVENTS)
        return fail(ENOTSUP);
    pthread_mutex_lock(&handler->lock);
    if ((all = realloc(handler->all, (handler->count + KINDS) * sizeof *all)))
        handler->all = all;
    for (int kind = 0; all && kind < KINDS; kind++) {
        struct registration own = {{1u << kind, event->spe, event->data},
                                   {event->spe->id, conditions[kind], 0}};

        if (event->events & own.unit.events) {
            take_out(handler, own.interest);
            if (adds)
                all[handler->count++] = own;
        }
    }
    pthread_mutex_unlock(&handler->lock);
    return all ? 0 : -1;
}

int spe_event_handler_register(spe_event_handler_ptr_t handler, spe_event_unit_t *event)
{
    return change(handler, event, true);
}

int spe_event_handler_deregister(spe_event_handler_ptr_t handler, spe_event_unit_t *event)
{
    return change(handler, event, false);
}

/* Called with the lock, which it gives up while it waits. */
static int wait_once(struct handler *handler, spe_event_unit_t *events, int most, int milliseconds)
{
    int count = handler->count, given = 0;
    struct registration asked[count + 1];
    struct interest interests[count + 1];
    long ready;

    for (int i = 0; i < count; i++)
        interests[i] = (asked[i] = handler->all[i]).interest;
    pthread_mutex_unlock(&handler->lock);
    if (count)
        ready = spe_call(WAIT, (long)interests, count, milliseconds);
    else
        ready = usleep(milliseconds < 0 ? NAP : milliseconds * 1000u);
    pthread_mutex_lock(&handler->lock);
    if (ready < 0 && errno != ESRCH)
        return -1;
    for (int i = 0; i < count && given < most; i++)
        if (ready < 0) {
            /* A context that was destroyed leaves its handlers. */
            if (spe_call(WAIT, (long)&interests[i], 1, 0) < 0)
                take_out(handler, interests[i]);
        } else if (interests[i].ready & interests[i].wanted && take_out(handler, interests[i])) {
            handler->all[handler->count++] = asked[i];
            events[given++] = asked[i].unit;
        }
    return ready < 0 && handler->count < count ? wait_once(handler, events, most, milliseconds)
                                               : given;
}

int spe_event_wait(spe_event_handler_ptr_t pointer, spe_event_unit_t *events, int most,
                   int milliseconds)
{
    struct handler *handler = pointer;
    int given;

    if (!handler)
        return fail(ESRCH);
    if (!events || most < 1)
        return fail(EINVAL);
    pthread_mutex_lock(&handler->lock);
    handler->waiters++;
    do
        given = wait_once(handler, events, most, milliseconds < 0 ? -1 : milliseconds);
    while (!given && milliseconds < 0);
    handler->waiters--;
    pthread_mutex_unlock(&handler->lock);
    return given;
}
