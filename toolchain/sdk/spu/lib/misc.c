/* libmisc.h: its inline forms compiled once, and copies of any size and alignment by DMA. */
#include <bits/libmisc_inline.h>
#include <spu_mfcio.h>
#include <string.h>

#define NONE(Result, name) Result name(void) { return _##name(); }
#define ONE(Result, name, A) Result name(A a) { return _##name(a); }
#define TWO(Result, name, A, B) Result name(A a, B b) { return _##name(a, b); }
#define THREE(Result, name, A, B, C) Result name(A a, B b, C c) { return _##name(a, b, c); }
__SPU_LIBMISC(NONE, ONE, TWO, THREE)

vec_uint4 __spu_rand_v_state = {0x2545f491, 0x4f6cdd1d, 0x1b873593, 0x5bd1e995};

void free_align(void *memory) { _free_align(memory); }
void srand_v(vec_uint4 seed) { _srand_v(seed); }
void store_vec_unaligned(unsigned char *to, vec_uchar16 bytes) { _store_vec_unaligned(to, bytes); }

#define STAGE_BYTES 1024

/* The most that one DMA can move from an address: whole quadwords, or an aligned 1, 2, 4 or 8. */
static size_t piece_at(uint32_t address, size_t left)
{
    size_t size = 8;

    if (address % 16 == 0 && left >= 16)
        return left < STAGE_BYTES ? left & ~15u : STAGE_BYTES;
    while (address & (size - 1) || size > left)
        size /= 2;
    return size;
}

/* Each piece passes through a buffer in which it has the same alignment as in main memory. */
static size_t copy(char *local, uint64_t remote, size_t size, int is_put)
{
    char stage[STAGE_BYTES] __attribute__((aligned(16)));
    uint32_t mask = mfc_read_tag_mask(), own_tag = mfc_tag_reserve();
    uint32_t tag = own_tag == MFC_TAG_INVALID ? 31 : own_tag;

    mfc_write_tag_mask(1u << tag);
    for (size_t done = 0, piece; done < size; done += piece, remote += piece) {
        char *staged = stage + remote % 16;

        piece = piece_at(remote, size - done);
        if (is_put) {
            memcpy(staged, local + done, piece);
            mfc_put(staged, remote, piece, tag, 0, 0);
            mfc_read_tag_status_all();
        } else {
            mfc_get(staged, remote, piece, tag, 0, 0);
            mfc_read_tag_status_all();
            memcpy(local + done, staged, piece);
        }
    }
    mfc_tag_release(own_tag);
    mfc_write_tag_mask(mask);
    return size;
}

size_t copy_from_ls(uint64_t to, uint32_t from, size_t size)
{
    return copy((char *)from, to, size, 1);
}
size_t copy_to_ls(uint32_t to, uint64_t from, size_t size)
{
    return copy((char *)to, from, size, 0);
}
