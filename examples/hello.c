// Each SPE multiplies four numbers with one instruction.
#include <spu_intrinsics.h>
#include <stdio.h>

int main(unsigned long long spe)
{
    vec_float4 numbers = {1, 2, 3, 4};
    vec_float4 products = spu_mul(numbers, spu_splats((float)spe + 2));
    printf("SPE %d says %vg\n", (int)spe, products);
    return 0;
}
