#include <spu_intrinsics.h>
