/* The printf of IBM's simulator is the ordinary one here. */
#ifndef _SIM_PRINTF_H
#define _SIM_PRINTF_H

#include <stdio.h>

#define sim_printf printf

#endif
