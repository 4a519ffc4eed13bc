/* The classes of characters in the "C" locale. Comparisons are quicker here than a table. */
#include <ctype.h>

static int between(int c, int first, int last) { return first <= c && c <= last; }

int isascii(int c) { return between(c, 0, 127); }
int isdigit(int c) { return between(c, '0', '9'); }
int islower(int c) { return between(c, 'a', 'z'); }
int isupper(int c) { return between(c, 'A', 'Z'); }
int isalpha(int c) { return islower(c | 0x20); }
int isalnum(int c) { return isalpha(c) | isdigit(c); }
int isxdigit(int c) { return isdigit(c) | between(c | 0x20, 'a', 'f'); }
int isblank(int c) { return (c == ' ') | (c == '\t'); }
int isspace(int c) { return (c == ' ') | between(c, '\t', '\r'); }
int iscntrl(int c) { return between(c, 0, 31) | (c == 127); }
int isprint(int c) { return between(c, ' ', '~'); }
int isgraph(int c) { return between(c, '!', '~'); }
int ispunct(int c) { return isgraph(c) & !isalnum(c); }
int toascii(int c) { return c & 127; }
int tolower(int c) { return isupper(c) ? c + 0x20 : c; }
int toupper(int c) { return islower(c) ? c - 0x20 : c; }
