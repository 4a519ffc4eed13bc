/* The routines that work a quadword at a time, against loops over bytes. */
#include <assert.h>
#include <libmisc.h>
#include <spu_intrinsics.h>
#include <string.h>

#define SIZE 208

static union {
    unsigned char bytes[SIZE];
    vec_uint4 quads[SIZE / 16];
} fresh, actual, wanted;

static void reset(void)
{
    for (int i = 0; i < SIZE / 16; i++)
        actual.quads[i] = wanted.quads[i] = fresh.quads[i];
}

static void compare(void)
{
    vec_uint4 differing = {0};

    for (int i = 0; i < SIZE / 16; i++)
        differing |= actual.quads[i] ^ wanted.quads[i];
    assert(spu_orx(differing)[0] == 0);
}

static void expect_moved(int to, int from, int size)
{
    for (int i = 0; i < size; i++)
        wanted.bytes[to + i] = fresh.bytes[from + i];
    compare();
    reset();
}

int main(void)
{
    static const int sizes[] = {0, 1, 2, 7, 15, 16, 17, 31, 33, 80, 96, 165};
    unsigned char *bytes = actual.bytes;

    for (int i = 0; i < SIZE; i++)
        fresh.bytes[i] = i + 1;
    reset();
    for (const int *each = sizes; each < sizes + sizeof sizes / sizeof *sizes; each++) {
        for (int size = *each, to = 0; to < 34; to++) {
            for (int from = 8; from < 24; from++) {
                assert(memmove(bytes + to, bytes + from, size) == bytes + to);
                expect_moved(to, from, size);
                if (to >= 16)
                    continue;
                assert(memcpy(bytes + to, fresh.bytes + from, size) == bytes + to);
                assert(memcmp(bytes + to, fresh.bytes + from, size) == 0);
                if (size) {
                    bytes[to + size - 1] += 40;
                    assert(memcmp(bytes + to, fresh.bytes + from, size) > 0);
                    assert(memcmp(fresh.bytes + from, bytes + to, size) < 0);
                    bytes[to + size - 1] -= 40;
                }
                expect_moved(to, from, size);
            }
            assert(memchr(bytes + to, to, size) == NULL);
            assert(memchr(bytes + to, to + size + 1, size) == NULL);
            assert(memchr(bytes + to, to + size + 1 + 256, size + 1) == bytes + to + size);

            assert(memset(bytes + to, 0x1ee, size) == bytes + to);
            for (int i = 0; i < size; i++)
                wanted.bytes[to + i] = 0xee;
            compare();
            bytes[to + size] = bytes[to ? to - 1 : size] = 0;
            assert(strlen((char *)bytes + to) == (size_t)size);
            reset();

            store_vec_unaligned(bytes + to, load_vec_unaligned(fresh.bytes + size));
            expect_moved(to, size, 16);
        }
    }
    return 0;
}
