/* Stage 1 of Euler-Parker: every diagonal transversal of squares of order 10, without recursion.
   Usage: euler-parker <squares */
#include "common.h"

#define ORDER 10
#define COLUMN_0 0x80000000u
#define COLUMNS (~0u << (32 - ORDER))
#define DIAGONALS 3

static struct row {
    /* The column, the symbol and the diagonals that each cell takes. */
    uint32_t cells[ORDER];
    uint32_t used, untried, chosen;
} rows[ORDER];
static volatile unsigned char found[1 << 16][ORDER];

static int search(void)
{
    uint32_t state = 0, left = COLUMNS;
    struct row *row = rows;
    int count = 0;

    for (;;) {
        while (left) {
            uint32_t column = __builtin_clz(left), cell = row->cells[column];

            left &= ~cell;
            if (__builtin_expect(cell & state, 1))
                continue;
            row->untried = left, row->chosen = column;
            if (row < rows + ORDER - 1) {
                (++row)->used = state |= cell;
                left = COLUMNS & ~state;
            } else if (((state | cell) & DIAGONALS) == DIAGONALS) {
                for (int own = 0; own < ORDER; own++)
                    found[count][own] = rows[own].chosen;
                count++;
            }
        }
        if (row == rows)
            return count;
        row--, state = row->used, left = row->untried;
    }
}

int main(void)
{
    static char digits[1 << 16];
    char line[256];
    int length = 0, total = 0;

    while (fgets(line, sizeof line, stdin))
        for (char *at = line; *at && *at != '#'; at++)
            if (*at >= '0' && *at <= '9')
                digits[length++] = *at - '0';
    long long began = now();
    for (char *symbol = digits; symbol < digits + length; total += search())
        for (int row = 0; row < ORDER; row++)
            for (int column = 0; column < ORDER; column++)
                rows[row].cells[column] = COLUMN_0 >> column | 4 << *symbol++ | (row == column) |
                                          (row + column == ORDER - 1) << 1;
    return report(began, total);
}
