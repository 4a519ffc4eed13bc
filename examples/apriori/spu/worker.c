/* The worker: it counts items or candidates over baskets that stream through two buffers. */
#include <spu_intrinsics.h>
#include <spu_mfcio.h>
#include <string.h>
#include "task.h"

#define BLOCK_BYTES 16384
#define ARENA_VECTORS 12288
/* So many vectors of candidates stay in registers while a block goes past. */
#define GROUP 8
/* Tags 0 and 1 are the two blocks'. */
#define TAG 2

static task_t task;
static vec_uint4 blocks[2][BLOCK_BYTES / 16] __attribute__((aligned(128)));
static vec_uint4 arena[ARENA_VECTORS] __attribute__((aligned(128)));

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static void wait_for_tag(unsigned int tag)
{
    mfc_write_tag_mask(1 << tag);
    mfc_read_tag_status_all();
}

static void transfer(void *local, uint32_t remote, uint32_t bytes, int is_put)
{
    for (uint32_t done = 0; done < bytes; done += BLOCK_BYTES) {
        uint32_t piece = least(bytes - done, BLOCK_BYTES);
        if (is_put)
            mfc_put((char *)local + done, remote + done, piece, TAG, 0, 0);
        else
            mfc_get((char *)local + done, remote + done, piece, TAG, 0, 0);
    }
    wait_for_tag(TAG);
}

static void fetch_block(uint32_t number)
{
    uint32_t start = number * BLOCK_BYTES;
    if (start < task.basket_bytes)
        mfc_get(blocks[number & 1], task.baskets + start,
                least(task.basket_bytes - start, BLOCK_BYTES), number & 1, 0, 0);
}

/* Starts on the block after, waits for this one, and gives its vectors: none after the last. */
static uint32_t await_block(uint32_t number)
{
    uint32_t start = number * BLOCK_BYTES;
    if (start >= task.basket_bytes)
        return 0;
    fetch_block(number + 1);
    wait_for_tag(number & 1);
    return least(task.basket_bytes - start, BLOCK_BYTES) / 16;
}

/* When the counts do not fit, each pass takes a range of the items. */
static void count_items(void)
{
    for (uint32_t done = 0; done < task.count; done += ARENA_VECTORS - 1) {
        uint32_t count = least(task.count - done, ARENA_VECTORS - 1), vectors;
        memset(arena, 0, 16 * count);
        fetch_block(0);
        for (uint32_t number = 0; (vectors = await_block(number)); number++) {
            for (uint32_t i = 0; i < vectors; i++) {
                vec_uint4 ids = spu_and(blocks[number & 1][i], spu_splats(~LAST_VECTOR));
                for (int lane = 0; lane < 4; lane++) {
                    /* Padding and other passes' items go to a spare count past the last. */
                    uint32_t index = least(spu_extract(ids, lane) - done - 1, count);
                    arena[index] = spu_add(arena[index], 1);
                }
            }
        }
        transfer(arena, task.counts + 16 * done, 16 * count, 1);
    }
}

/* The paper's subset test, on `size` vectors that make candidates of `width` each. For each pair of
   vectors, four times: compare, clear the matched lanes, and rotate the candidate. `carried` holds
   what the open basket has yet to match, so a basket may run on into the next block. */
static inline __attribute__((always_inline)) void
test_group(int size, int width, const vec_uint4 *restrict rows, vec_uint4 *restrict carried,
           vec_uint4 *restrict counts, const vec_uint4 *restrict block, uint32_t vectors)
{
    const vec_uchar16 rotation = {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3};
    const vec_uint4 id_bits = spu_splats(~LAST_VECTOR);
    vec_uint4 whole[GROUP], left[GROUP], found[GROUP];
    for (int r = 0; r < size; r++) {
        whole[r] = rows[r];
        left[r] = carried[r];
        found[r] = spu_splats(0u);
    }
    for (uint32_t i = 0; i < vectors; i++) {
        vec_uint4 items = spu_and(block[i], id_bits), last = spu_rlmask(block[i], -31);
        vec_uint4 ended = spu_cmpgt(spu_splats(spu_extract(block[i], 0)), id_bits);
        vec_uint4 missing = spu_splats(0u);
#pragma GCC unroll 8
        for (int r = 0; r < size; r++) {
            for (int turn = 0; turn < 4; turn++) {
                if (turn > 0)
                    left[r] = spu_shuffle(left[r], left[r], rotation);
                left[r] = spu_andc(left[r], spu_cmpeq(left[r], items));
            }
            missing = r % width ? spu_or(missing, spu_orx(left[r])) : spu_orx(left[r]);
            left[r] = spu_sel(left[r], whole[r], ended);
            /* `last` is 1 at a basket's end, and exceeds only a candidate with nothing missing. */
            if (r % width == width - 1)
                found[r / width] = spu_sub(found[r / width], spu_cmpgt(last, missing));
        }
    }
    for (int r = 0; r < size; r++)
        carried[r] = left[r];
    for (int c = 0; c < size / width; c++)
        counts[c] = spu_add(counts[c], found[c]);
}

/* A short last group is filled with whatever follows it. */
static void test_block(const vec_uint4 *rows, vec_uint4 *carried, vec_uint4 *counts, uint32_t count,
                       uint32_t width, const vec_uint4 *block, uint32_t vectors)
{
    for (uint32_t r = 0; r < count * width; r += GROUP) {
        if (width == 1 && count - r <= GROUP / 2)
            test_group(GROUP / 2, 1, rows + r, carried + r, counts + r, block, vectors);
        else if (width == 1)
            test_group(GROUP, 1, rows + r, carried + r, counts + r, block, vectors);
        else if (width == 2)
            test_group(GROUP, 2, rows + r, carried + r, counts + r / 2, block, vectors);
        else if (width == 4)
            test_group(GROUP, 4, rows + r, carried + r, counts + r / 4, block, vectors);
        else
            test_group(GROUP, 8, rows + r, carried + r, counts + r / 8, block, vectors);
    }
}

/* As many at a time as fit. Every batch reads all the baskets. */
static void count_candidates(void)
{
    uint32_t width = row_vectors(task.length);
    uint32_t batch = ARENA_VECTORS / (2 * width + 1) / GROUP * GROUP;
    vec_uint4 *rows = arena, *carried = rows + batch * width, *counts = carried + batch * width;
    for (uint32_t done = 0; done < task.count; done += batch) {
        uint32_t count = least(task.count - done, batch), vectors;
        fetch_block(0);
        transfer(rows, task.candidates + 16 * width * done, 16 * width * count, 0);
        memcpy(carried, rows, 16 * width * count);
        memset(counts, 0, 16 * count);
        for (uint32_t number = 0; (vectors = await_block(number)); number++)
            test_block(rows, carried, counts, count, width, blocks[number & 1], vectors);
        transfer(counts, task.counts + 16 * done, 16 * count, 1);
    }
}

int main(void)
{
    for (;;) {
        spu_write_out_mbox(1);
        uint32_t address = spu_read_in_mbox();
        if (!address)
            return 0;
        transfer(&task, address, spu_read_in_mbox(), 0);
        if (task.candidates)
            count_candidates();
        else
            count_items();
    }
}
