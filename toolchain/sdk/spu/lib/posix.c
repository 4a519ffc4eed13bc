/* The parts of POSIX that are not a host call and nothing else. */
#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The host names an open folder by 64 bits. */
uint64_t __spu_opendir(const char *path);
int __spu_closedir(uint64_t handle);
struct dirent *__spu_readdir(uint64_t handle, struct dirent *entry);
void __spu_rewinddir(uint64_t handle);
void __spu_seekdir(uint64_t handle, long position);
long __spu_telldir(uint64_t handle);

struct __spu_folder {
    uint64_t handle;
    struct dirent entry;
};

DIR *opendir(const char *path)
{
    DIR *folder = malloc(sizeof *folder);

    if (folder && (folder->handle = __spu_opendir(path)))
        return folder;
    free(folder);
    return NULL;
}

int closedir(DIR *folder)
{
    uint64_t handle = folder->handle;

    free(folder);
    return __spu_closedir(handle);
}

struct dirent *readdir(DIR *folder) { return __spu_readdir(folder->handle, &folder->entry); }
void rewinddir(DIR *folder) { __spu_rewinddir(folder->handle); }
void seekdir(DIR *folder, long position) { __spu_seekdir(folder->handle, position); }
long telldir(DIR *folder) { return __spu_telldir(folder->handle); }

unsigned int sleep(unsigned int seconds)
{
    struct timespec length = {seconds, 0};
    return nanosleep(&length, NULL) ? seconds : 0;
}

int usleep(useconds_t microseconds)
{
    struct timespec length = {microseconds / 1000000, microseconds % 1000000 * 1000};
    return nanosleep(&length, NULL);
}

/* An SPU program has neither a terminal nor an environment. */

int isatty(int file)
{
    (void)file;
    errno = ENOTTY;
    return 0;
}

char *getenv(const char *name)
{
    (void)name;
    return NULL;
}
