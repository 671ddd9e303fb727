/* The floating-point types that a kernel's name shows: in its signature, or in a library's own
 * spelling. */
#ifndef KWATCH_CAUSES_PRECISION_H
#define KWATCH_CAUSES_PRECISION_H

enum precision {
    PRECISION_UNKNOWN,
    PRECISION_HALF, /* or any other type of 16 bits */
    PRECISION_FLOAT,
    PRECISION_DOUBLE,
};

/* Of a demangled name. Double counts wherever it shows; otherwise the narrowest type does, since a
 * kernel on halves adds them up in float. */
enum precision precision_of(const char *name);

const char *precision_name(enum precision precision);

#endif
