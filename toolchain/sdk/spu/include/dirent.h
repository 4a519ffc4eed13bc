#ifndef _DIRENT_H
#define _DIRENT_H

#include <bits/declarations.h>
#include <sys/types.h>

typedef struct __spu_folder DIR;

struct dirent {
    ino_t d_ino;
    char d_name[256];
};

__BEGIN_DECLS
DIR *opendir(const char *);
int closedir(DIR *);
struct dirent *readdir(DIR *);
void rewinddir(DIR *);
void seekdir(DIR *, long);
long telldir(DIR *);
__END_DECLS

#endif
