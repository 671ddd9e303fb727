#include <stdio.h>

int main(void)
{
    puts("kwatch " KWATCH_VERSION);
    return 0;
}
