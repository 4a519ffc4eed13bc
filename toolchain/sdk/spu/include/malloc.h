#ifndef _MALLOC_H
#define _MALLOC_H

#include <bits/declarations.h>
#include <stdlib.h>

__BEGIN_DECLS
size_t malloc_usable_size(void *);
__END_DECLS

#endif
