/* Turns addresses in an executable or a library into functions, files and lines. */
#ifndef KWATCH_SYMBOLS_BINARY_H
#define KWATCH_SYMBOLS_BINARY_H

#include <stddef.h>
#include <stdint.h>

/* The text lasts as long as the binary. */
struct location {
    const char *function; /* as the linker spells it, or NULL */
    const char *file;     /* or NULL */
    int line;
};

struct binary;

/* Uses only local files with this build id: the module, at its path or in the current folder, and
 * its separate debug file. Never NULL; with no such file it just knows nothing. */
struct binary *binary_open(const char *path, const char *build_id);
void binary_close(struct binary *binary);

/* By the symbol table alone, which is quick. NULL if it does not say. */
const char *binary_function(struct binary *binary, uint64_t address);

/* The function at the address and those that it was inlined into, from the innermost. Returns how
 * many there are: at least 1, at most `room`. */
size_t binary_locate(struct binary *binary, uint64_t address, struct location *locations,
                     size_t room);

#endif
