#include "analyzer/causes/precision.h"

#include "analyzer/base/memory.h"

#include <stddef.h>
#include <string.h>

enum precision precision_of(const char *name)
{
    /* The first that shows decides. */
    static const struct {
        const char *text;
        enum precision precision;
    } spellings[] = {
        {"double", PRECISION_DOUBLE}, {"f64", PRECISION_DOUBLE},   {"dgemm", PRECISION_DOUBLE},
        {"half", PRECISION_HALF},     {"float16", PRECISION_HALF}, {"f16", PRECISION_HALF},
        {"fp16", PRECISION_HALF},     {"hgemm", PRECISION_HALF},   {"float", PRECISION_FLOAT},
        {"f32", PRECISION_FLOAT},     {"sgemm", PRECISION_FLOAT},
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcasestr(name, spellings[i].text))
            return spellings[i].precision;
    return PRECISION_UNKNOWN;
}

const char *precision_name(enum precision precision)
{
    static const char *const names[] = {[PRECISION_HALF] = "16-bit floats",
                                        [PRECISION_FLOAT] = "float",
                                        [PRECISION_DOUBLE] = "double"};

    return names[precision];
}
