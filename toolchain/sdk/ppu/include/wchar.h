#include_next <wchar.h>

#include <bits/null.h>
