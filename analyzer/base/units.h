/* Quantities as people read them, to three significant digits. */
#ifndef KWATCH_BASE_UNITS_H
#define KWATCH_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `printf("%s", format_duration(ns).text)` needs no buffer. The text
 * lasts to the end of that statement. A value that is not finite reads "-". */
struct label {
    char text[32];
};

struct label format_duration(double ns);   /* 577 ns, 1.37 ms, 12.5 min */
struct label format_moment(double ns);     /* since the start: 850 us, 2.00 s, 1 h 02 min 03 s */
struct label format_count(uint64_t count); /* 1,234,567 */
struct label format_rate(double count);    /* a mean count: 0.25, 3.5, 1,234 */
struct label format_share(double share);   /* 0.08 gives 8%; then 0.4%, <0.1% */
struct label format_ratio(double ratio);   /* 1.15 gives +15%; 0.8 gives -20%; 5.2 gives 5.2x */
struct label format_bytes(double bytes);   /* 512 B, 1.50 MiB */

/* Reads a length of time as format_duration() and format_moment() write it, with or without the
 * spaces, or a bare number of seconds. False if it is none of these. */
bool parse_duration(const char *text, int64_t *ns);

/* The ending of a regular noun: "" for 1, and "s" otherwise. */
const char *plural(uint64_t count);

#endif
