/* libspe2: SPU programs, from files or embedded. */
#include "context.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define EM_SPU 23

/* Its handle_size tells it from an embedded program's handle. */
struct opened {
    spe_program_handle_t handle;
    size_t bytes;
};

static bool is_spu_program(const Elf32_Ehdr *elf)
{
    return !memcmp(elf->e_ident, ELFMAG, SELFMAG) && elf->e_ident[EI_CLASS] == ELFCLASS32 &&
           elf->e_machine == EM_SPU && elf->e_type == ET_EXEC;
}

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/* A handle does not say how long its file is, but the file's tables do. */
static size_t extent(const Elf32_Ehdr *elf)
{
    const Elf32_Phdr *segments = (const void *)((const char *)elf + elf->e_phoff);
    const Elf32_Shdr *sections = (const void *)((const char *)elf + elf->e_shoff);
    size_t end = larger(elf->e_phoff + elf->e_phnum * sizeof *segments,
                        elf->e_shoff + elf->e_shnum * sizeof *sections);

    for (int i = 0; i < elf->e_phnum; i++)
        end = larger(end, segments[i].p_offset + segments[i].p_filesz);
    for (int i = 0; i < elf->e_shnum; i++)
        if (sections[i].sh_type != SHT_NOBITS)
            end = larger(end, sections[i].sh_offset + sections[i].sh_size);
    return end;
}

static void *map_file(int file, size_t *bytes)
{
    struct stat about;

    if (fstat(file, &about) < 0)
        return MAP_FAILED;
    if ((*bytes = about.st_size) < sizeof(Elf32_Ehdr)) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    return mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
}

spe_program_handle_t *spe_image_open(const char *path)
{
    int file = path ? open(path, O_RDONLY) : fail(EFAULT);
    struct opened *opened = NULL;
    size_t bytes;
    void *image;

    if (file < 0)
        return NULL;
    image = map_file(file, &bytes);
    close(file);
    if (image == MAP_FAILED)
        return NULL;
    if (!(opened = is_spu_program(image) ? malloc(sizeof *opened) : no_pointer(EINVAL))) {
        munmap(image, bytes);
        return NULL;
    }
    *opened = (struct opened){{sizeof *opened, image, NULL}, bytes};
    return &opened->handle;
}

int spe_image_close(spe_program_handle_t *program)
{
    struct opened *opened = (struct opened *)program;

    if (!program || program->handle_size != sizeof *opened)
        return fail(EINVAL);
    munmap(program->elf_image, opened->bytes);
    free(opened);
    return 0;
}

int spe_program_load(spe_context_ptr_t spe, spe_program_handle_t *program)
{
    long entry, bytes;

    if (!spe)
        return fail(ESRCH);
    if (!program || !program->elf_image)
        return fail(EINVAL);
    if (!is_spu_program(program->elf_image))
        return fail(ENOEXEC);
    bytes = program->handle_size == sizeof(struct opened) ? ((struct opened *)program)->bytes
                                                          : extent(program->elf_image);
    if ((entry = spe_call(LOAD, spe->id, (long)program->elf_image, bytes)) < 0)
        return -1;
    spe->entry = entry;
    return 0;
}
