#ifndef _STRINGS_H
#define _STRINGS_H

#include <bits/declarations.h>
#include <stddef.h>

__BEGIN_DECLS
int bcmp(const void *, const void *, size_t);
void bcopy(const void *, void *, size_t);
void bzero(void *, size_t);
int ffs(int);
int strcasecmp(const char *, const char *);
int strncasecmp(const char *, const char *, size_t);
__END_DECLS

#endif
