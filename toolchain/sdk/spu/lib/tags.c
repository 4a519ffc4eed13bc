/* The tag manager: shares the 32 DMA tags among parts of a program that do not know each other. */
#include <spu_mfcio.h>

#define TAGS 32

static uint32_t reserved;

static uint32_t group(uint32_t first, uint32_t count) { return ~0u >> (TAGS - count) << first; }

uint32_t mfc_tag_reserve(void)
{
    uint32_t tag;

    if (reserved == ~0u)
        return MFC_TAG_INVALID;
    tag = __builtin_ctz(~reserved);
    reserved |= 1u << tag;
    return tag;
}

uint32_t mfc_multi_tag_reserve(uint32_t count)
{
    if (count == 0 || count > TAGS)
        return MFC_TAG_INVALID;
    for (uint32_t first = 0; first + count <= TAGS; first++) {
        if (!(reserved & group(first, count))) {
            reserved |= group(first, count);
            return first;
        }
    }
    return MFC_TAG_INVALID;
}

uint32_t mfc_multi_tag_release(uint32_t first, uint32_t count)
{
    if (first >= TAGS || count == 0 || count > TAGS - first || ~reserved & group(first, count))
        return MFC_TAG_INVALID;
    reserved &= ~group(first, count);
    return MFC_TAG_VALID;
}

uint32_t mfc_tag_release(uint32_t tag) { return mfc_multi_tag_release(tag, 1); }
