#include "analyzer/redact/key.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/output_file.h"
#include "analyzer/base/terminal.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY_DIGITS (2 * REDACT_KEY_BYTES)

static char *default_path(void)
{
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

    if (folder && *folder == '/')
        return xasprintf("%s/kwatch/redact.key", folder);
    return home && *home ? xasprintf("%s/.config/kwatch/redact.key", home) : NULL;
}

/* A failure shows when the file is made. */
static void make_folders_of(char *path)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* The key appears whole, and of several processes that make one at once, all use the first's. */
static bool create(const char *path, struct error *error)
{
    unsigned char bytes[REDACT_KEY_BYTES];
    char digits[KEY_DIGITS + 1], *temporary = xasprintf("%s.XXXXXX", path);

    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(digits, sizeof digits, bytes, sizeof bytes);
    make_folders_of(temporary);
    int file = mkstemp(temporary);
    bool is_made = file >= 0 && dprintf(file, "%s\n", digits) == sizeof digits &&
                   fsync(file) == 0 && link(temporary, path) == 0;
    bool done = is_made || errno == EEXIST ||
                error_set(error, "%s: cannot make the key: %s", path, strerror(errno));
    if (file >= 0) {
        close(file);
        unlink(temporary);
    }
    free(temporary);
    if (is_made)
        terminal_note("made the key %s: keep it, and never post it", path);
    return done;
}

static bool read_key(struct redact_key *key, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "%s: cannot read the key: %s", path, strerror(errno));

    char digits[2 * KEY_DIGITS];
    struct stat status;
    size_t length = fread(digits, 1, sizeof digits, file), size;
    bool is_private = fstat(fileno(file), &status) == 0 && !(status.st_mode & (S_IRWXG | S_IRWXO));
    fclose(file);

    if (sodium_hex2bin(key->bytes, sizeof key->bytes, digits, length, " \r\n", &size, NULL) != 0 ||
        size != sizeof key->bytes)
        return error_set(error, "%s: not a key, which is %d hexadecimal digits", path, KEY_DIGITS);
    return is_private ||
           error_set(error, "%s: others can read this key; close it with `chmod 600`", path);
}

bool redact_key_load(struct redact_key *key, const char *path, bool create_if_missing,
                     struct error *error)
{
    if (sodium_init() < 0)
        return error_set(error, "cannot start libsodium");
    char *chosen = path ? xstrdup(path) : default_path();
    if (!chosen)
        return error_set(error, "HOME is not set, so name a file for the key with --key");

    bool done = (!create_if_missing || access(chosen, F_OK) == 0 || create(chosen, error)) &&
                read_key(key, chosen, error);
    output_file_protect(chosen);
    free(chosen);
    return done;
}
