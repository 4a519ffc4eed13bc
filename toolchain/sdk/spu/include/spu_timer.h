/* The clock and timers of "SPU Runtime Library Extensions", in ticks of the decrementer. */
#ifndef _SPU_TIMER_H
#define _SPU_TIMER_H

#include <bits/declarations.h>
#include <spu_mfcio.h>

#define SPU_TIMER_NTIMERS 4

#define SPU_CLOCK_ERR_NOT_RUNNING (-2)
#define SPU_CLOCK_ERR_STILL_RUNNING (-3)
#define SPU_CLOCK_ERR_TIMERS_ACTIVE (-4)
#define SPU_TIMER_ERR_INVALID_PARM (-10)
#define SPU_TIMER_ERR_NONE_FREE (-11)
#define SPU_TIMER_ERR_INVALID_ID (-12)
#define SPU_TIMER_ERR_ACTIVE (-13)
#define SPU_TIMER_ERR_NOT_ACTIVE (-14)
#define SPU_TIMER_ERR_FREE (-15)
#define SPU_TIMER_ERR_NOCLOCK (-16)
#define SPU_TIMER_ERR_NOT_STOPPED (-17)

__BEGIN_DECLS
typedef unsigned int (*spu_slih_t)(unsigned int __events);

void spu_slih_register(unsigned int __events, spu_slih_t __handler);
unsigned int spu_clock_slih(unsigned int __events);

void spu_clock_start(void);
int spu_clock_stop(void);
uint64_t spu_clock_read(void);

int spu_timer_alloc(int __interval, void (*__handler)(int __id));
int spu_timer_free(int __id);
int spu_timer_start(int __id);
int spu_timer_stop(int __id);
__END_DECLS

#endif
