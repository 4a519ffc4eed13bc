/* Second-level interrupt handlers, and the 64-bit clock and interval timers that rest on them. */
#include <limits.h>
#include <spu_timer.h>
#include <stdbool.h>
#include <stddef.h>

void __spu_interrupt(void);

/* Interrupts are off between these two. */
static unsigned int hold_interrupts(void)
{
    unsigned int were_on = spu_read_machine_status() & 1;

    spu_idisable();
    return were_on;
}

static void restore_interrupts(unsigned int were_on)
{
    if (were_on)
        spu_ienable();
}

/* Indexed by an event's bit number. */
static spu_slih_t handlers[32];

void spu_slih_register(unsigned int events, spu_slih_t handler)
{
    /* Naming the first-level handler is what links it in. */
    __asm__ volatile("" : : "r"(__spu_interrupt));
    for (; events; events &= events - 1)
        handlers[__builtin_ctz(events)] = handler;
}

/* A handler returns the events that it has not dealt with. */
void __spu_dispatch_events(void)
{
    unsigned int events = spu_read_event_status();

    spu_write_event_ack(events);
    while (events) {
        int bit = 31 - __builtin_clz(events);

        events = (handlers[bit] ? handlers[bit](events) : events) & ~(1u << bit);
    }
}

static struct timer {
    void (*handler)(int); /* NULL while the timer is free */
    int interval;
    bool is_active;
    uint64_t due;
} timers[SPU_TIMER_NTIMERS];

static unsigned int clock_users, interrupts_were_on;
/* The time at which the decrementer reads zero. It then interrupts, and goes on counting down. */
static uint64_t alarm_time;

static uint64_t now(void) { return alarm_time - (int32_t)spu_read_decrementer(); }

static void set_alarm(void)
{
    uint64_t time = now(), next = time + INT_MAX;

    for (struct timer *t = timers; t < timers + SPU_TIMER_NTIMERS; t++)
        if (t->is_active && t->due < next)
            next = t->due;
    time = now();
    alarm_time = next > time ? next : time + 1;
    spu_write_decrementer(alarm_time - time);
}

unsigned int spu_clock_slih(unsigned int events)
{
    for (int id = 0; id < SPU_TIMER_NTIMERS; id++) {
        struct timer *t = &timers[id];

        if (t->is_active && t->due <= now()) {
            t->due += t->interval;
            t->handler(id);
        }
    }
    if (clock_users)
        set_alarm();
    return events & ~MFC_DECREMENTER_EVENT;
}

void spu_clock_start(void)
{
    if (clock_users++)
        return;
    interrupts_were_on = hold_interrupts();
    spu_write_event_mask(spu_read_event_mask() | MFC_DECREMENTER_EVENT);
    spu_write_decrementer(alarm_time = INT_MAX);
    spu_ienable();
}

int spu_clock_stop(void)
{
    if (clock_users == 0)
        return SPU_CLOCK_ERR_NOT_RUNNING;
    if (clock_users > 1) {
        clock_users--;
        return SPU_CLOCK_ERR_STILL_RUNNING;
    }
    for (int id = 0; id < SPU_TIMER_NTIMERS; id++)
        if (timers[id].is_active)
            return SPU_CLOCK_ERR_TIMERS_ACTIVE;
    spu_idisable();
    clock_users = 0;
    spu_write_event_mask(spu_read_event_mask() & ~MFC_DECREMENTER_EVENT);
    spu_write_event_ack(MFC_DECREMENTER_EVENT);
    restore_interrupts(interrupts_were_on);
    return 0;
}

uint64_t spu_clock_read(void)
{
    unsigned int were_on = hold_interrupts();
    uint64_t time = clock_users ? now() : 0;

    restore_interrupts(were_on);
    return time;
}

int spu_timer_alloc(int interval, void (*handler)(int))
{
    if (interval < 1 || !handler)
        return SPU_TIMER_ERR_INVALID_PARM;
    for (int id = 0; id < SPU_TIMER_NTIMERS; id++) {
        if (!timers[id].handler) {
            timers[id].handler = handler;
            timers[id].interval = interval;
            return id;
        }
    }
    return SPU_TIMER_ERR_NONE_FREE;
}

static bool is_timer(int id) { return id >= 0 && id < SPU_TIMER_NTIMERS; }

int spu_timer_free(int id)
{
    if (!is_timer(id))
        return SPU_TIMER_ERR_INVALID_ID;
    if (timers[id].is_active)
        return SPU_TIMER_ERR_ACTIVE;
    if (!timers[id].handler)
        return SPU_TIMER_ERR_FREE;
    timers[id].handler = NULL;
    return 0;
}

int spu_timer_start(int id)
{
    unsigned int were_on;

    if (!is_timer(id))
        return SPU_TIMER_ERR_INVALID_ID;
    if (clock_users == 0)
        return SPU_TIMER_ERR_NOCLOCK;
    if (timers[id].is_active || !timers[id].handler)
        return SPU_TIMER_ERR_NOT_STOPPED;
    were_on = hold_interrupts();
    timers[id].is_active = true;
    timers[id].due = now() + timers[id].interval;
    set_alarm();
    restore_interrupts(were_on);
    return 0;
}

int spu_timer_stop(int id)
{
    if (!is_timer(id))
        return SPU_TIMER_ERR_INVALID_ID;
    if (clock_users == 0)
        return SPU_TIMER_ERR_NOCLOCK;
    if (!timers[id].is_active)
        return SPU_TIMER_ERR_NOT_ACTIVE;
    timers[id].is_active = false;
    return 0;
}
