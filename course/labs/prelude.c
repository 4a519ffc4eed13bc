#include <spu_intrinsics.h>
#include <spu_mfcio.h>

#define INPUT 0x10000 /* effective addresses */
#define OUTPUT 0x100000

/* Waits until every tag in a mask is idle. Tag n has the mask 1 << n. */
static inline void wait_for(unsigned mask)
{
    mfc_write_tag_mask(mask);
    mfc_read_tag_status_all();
}

