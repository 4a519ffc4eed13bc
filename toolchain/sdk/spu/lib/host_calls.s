# The functions that the host serves, by the numbers of the CBE Linux ABI. A stop instruction is
# followed by a word with the operation and the address of its arguments, one in each quadword.
# The result replaces the first argument, with an error number in its last word.

        .macro  variable name, bytes
        .section .bss.\name,"aw",@nobits
        .align  4
        .global \name
        .type   \name,@object
\name:  .space  \bytes
        .size   \name,\bytes
        .endm

        variable errno, 16
        variable __spu_host_block, 80

        .section .text.__spu_host_result,"ax",@progbits
        .align  2
        .type   __spu_host_result,@function
__spu_host_result:
        lqr     $3,__spu_host_block
        rotqbyi $4,$3,12
        biz     $4,$0
        stqr    $4,errno
        bi      $0
        .size   __spu_host_result,.-__spu_host_result

        .macro  served class, name, operation, registers, has_result
        .section .text.\name,"ax",@progbits
        .align  2
        .global \name
        .type   \name,@function
\name:
        .irp    register,3,4,5,6,7
        .if     \register < 3+\registers
        stqr    $\register,__spu_host_block+16*(\register-3)
        .endif
        .endr
        dsync
        stop    \class
        .long   __spu_host_block+(\operation<<24)
        .if     \has_result
        br      __spu_host_result
        .else
        bi      $0
        .endif
        .size   \name,.-\name
        .endm

        .macro  c99 name, operation, registers, has_result=1
        served  0x2100, \name, \operation, \registers, \has_result
        .endm

        .macro  posix name, operation, registers, has_result=1
        served  0x2101, \name, \operation, \registers, \has_result
        .endm

# A va_list fills two registers.
        c99     clearerr, 1, 1, 0
        c99     fclose, 2, 1
        c99     feof, 3, 1
        c99     ferror, 4, 1
        c99     fflush, 5, 1
        c99     fgetc, 6, 1
        c99     fgets, 8, 3
        c99     fileno, 9, 1
        c99     fopen, 10, 2
        c99     fputc, 11, 2
        c99     fputs, 12, 2
        c99     fread, 13, 4
        c99     freopen, 14, 3
        c99     fseek, 15, 3
        c99     ftell, 17, 1
        c99     fwrite, 18, 4
        c99     getc, 19, 1
        c99     getchar, 20, 0
        c99     gets, 21, 1
        c99     __spu_perror, 22, 2, 0
        c99     putc, 23, 2
        c99     putchar, 24, 1
        c99     puts, 25, 1
        c99     remove, 26, 1
        c99     rename, 27, 2
        c99     rewind, 28, 1, 0
        c99     setbuf, 29, 2, 0
        c99     setvbuf, 30, 4
        c99     system, 31, 1
        c99     tmpfile, 32, 0
        c99     __spu_tmpnam, 33, 1
        c99     ungetc, 34, 2
        c99     vfprintf, 35, 4
        c99     vfscanf, 36, 4
        c99     vprintf, 37, 3
        c99     vscanf, 38, 3
        c99     vsnprintf, 39, 5
        c99     vsprintf, 40, 4
        c99     vsscanf, 41, 4

        posix   close, 2, 1
        posix   creat, 3, 2
        posix   fstat, 4, 2
        posix   getpagesize, 6, 0
        posix   gettimeofday, 7, 2
        posix   kill, 8, 2
        posix   lseek, 9, 3
        posix   lstat, 10, 2
        posix   open, 15, 3
        posix   read, 16, 3
        posix   stat, 23, 2
        posix   unlink, 24, 1
        posix   write, 27, 3
        posix   ftruncate, 28, 2
        posix   access, 29, 2
        posix   dup, 30, 1
        posix   time, 31, 1
        posix   nanosleep, 32, 2
        posix   chdir, 33, 1
        posix   fchdir, 34, 1
        posix   mkdir, 35, 2
        posix   mknod, 36, 3
        posix   rmdir, 37, 1
        posix   chmod, 38, 2
        posix   fchmod, 39, 2
        posix   chown, 40, 3
        posix   fchown, 41, 3
        posix   lchown, 42, 3
        posix   getcwd, 43, 2
        posix   link, 44, 2
        posix   symlink, 45, 2
        posix   readlink, 46, 3
        posix   sync, 47, 0, 0
        posix   fsync, 48, 1
        posix   fdatasync, 49, 1
        posix   dup2, 50, 2
        posix   lockf, 51, 3
        posix   truncate, 52, 2
        posix   mkstemp, 53, 1
        posix   mktemp, 54, 1
        posix   __spu_opendir, 55, 1
        posix   __spu_closedir, 56, 1
        posix   __spu_readdir, 57, 2
        posix   __spu_rewinddir, 58, 1, 0
        posix   __spu_seekdir, 59, 2, 0
        posix   __spu_telldir, 60, 1
        posix   sched_yield, 61, 0
        posix   umask, 62, 1
        posix   utime, 63, 2
        posix   utimes, 64, 2
        posix   pread, 65, 4
        posix   pwrite, 66, 4
        posix   readv, 67, 3
        posix   writev, 68, 3
