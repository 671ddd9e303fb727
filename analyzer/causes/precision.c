#include "analyzer/causes/precision.h"

#include "analyzer/base/memory.h"

#include <fnmatch.h>
#include <stddef.h>

enum precision precision_of(const char *name)
{
    /* The first that fits decides. None may fit a word such as double_buffer, or the hexadecimal
     * digits of a hash or a pseudonym. */
    static const struct {
        const char *pattern;
        enum precision precision;
    } spellings[] = {
        {"*[ <(]double[ 1-4*&,>)]*", PRECISION_DOUBLE},
        {"*_f64f64_*", PRECISION_DOUBLE},
        {"*dgemm*", PRECISION_DOUBLE},
        {"*[_:]half[ 2_*&,>)]*", PRECISION_HALF},
        {"*float16*", PRECISION_HALF},
        {"*_f16f16_*", PRECISION_HALF},
        {"*_bf16bf16_*", PRECISION_HALF},
        {"*hgemm*", PRECISION_HALF},
        {"*[ <(]float[ 1-4*&,>)]*", PRECISION_FLOAT},
        {"*_f32f32_*", PRECISION_FLOAT},
        {"*sgemm*", PRECISION_FLOAT},
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (fnmatch(spellings[i].pattern, name, FNM_CASEFOLD) == 0)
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
