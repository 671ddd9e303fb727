#include "analyzer/base/names.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 50,
    MAX_PLAIN_BYTES = 36, /* a name this short keeps all its template arguments */
    MAX_WORD_BYTES = 24,  /* of a word that is added to tell two names apart */
};

/* The C++ runtime's. <cxxabi.h> is not a C header. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

bool name_is_graph(const char *name)
{
    return strncmp(name, "graph ", strlen("graph ")) == 0;
}

static char *demangle_function(const char *symbol)
{
    int status;
    /* Without the prefix, a kernel named "f" would be read as the type float. */
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;

    return name ? name : xstrdup(symbol);
}

static char *shorten(const char *full_name);

/* Without its template's arguments. */
static char *bare_name(const char *symbol, size_t length)
{
    char *own = xasprintf("%.*s", (int)length, symbol), *full_name = demangle_function(own);
    char *name = shorten(full_name);

    name[strcspn(name, "<")] = 0;
    free(full_name);
    free(own);
    return name;
}

char *name_demangle(const char *symbol)
{
    const char *first = name_is_graph(symbol) ? strstr(symbol, ": ") : NULL;
    const char *last = first ? strstr(first += strlen(": "), " to ") : NULL;
    if (!last)
        return demangle_function(symbol);

    char *ends[] = {bare_name(first, last - first), bare_name(last + strlen(" to "), INT_MAX)};
    char *name = xasprintf("%.*s%s to %s", (int)(first - symbol), symbol, ends[0], ends[1]);
    free(ends[0]);
    free(ends[1]);
    return name;
}

static bool in_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static size_t identifier_length(const char *text)
{
    size_t length = 0;

    while (in_identifier(text[length]))
        length++;
    return length;
}

/* The end of the bracketed text that starts here, or NULL if it has none. */
static const char *after_brackets(const char *text)
{
    for (int depth = 0; *text; text++) {
        depth += *text == '(' || *text == '{';
        depth -= *text == ')' || *text == '}';
        if (depth == 0)
            return text + 1;
    }
    return NULL;
}

/* Drops the return type, namespaces, parameters, casts and lambdas from a C++ signature. Returns
 * NULL for a name that is not one, such as "Memcpy HtoD (Pageable -> Device)". */
static char *bare_signature(const char *name)
{
    bool is_template = strncmp(name, "void ", 5) == 0;
    const char *from = is_template ? name + 5 : name;
    char *bare = xstrdup(from), *to = bare;

    while (from && *from) {
        size_t length = identifier_length(from);

        if (length > 0) {
            if (strncmp(from + length, "::", 2) != 0 && strncmp(from, "operator(", 9) != 0)
                to = mempcpy(to, from, length);
            from += length;
        } else if (*from == '(' || *from == '{') {
            from = after_brackets(from);
        } else if (strncmp(from, "::", 2) == 0) {
            from += 2;
        } else if (strncmp(from, " const::", 8) == 0) {
            from += 8;
        } else if (*from == ' ' && from[1] == '>') {
            from++;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';

    size_t length = identifier_length(bare);
    if (from && length > 0 && (!bare[length] || (bare[length] == '<' && to[-1] == '>')))
        return bare;
    free(bare);
    return NULL;
}

/* Types, and the wrappers in which libraries pass an operation to a kernel. */
static bool says_little(const char *word, size_t length)
{
    static const char *const generic[] = {
        "AUnaryFunctor",
        "BFloat16",
        "BUnaryFunctor",
        "BinaryFunctor",
        "ReduceOp",
        "__nv_bfloat16",
        "func_wrapper_t",
        "complex",
        "unsigned",
        "TensorListMetadata",
        "TensorListScalarListMetadata",
        "gpu_kernel_impl",
        "gpu_kernel_impl_nocast",
    };

    for (size_t i = 0; i < COUNT_OF(generic); i++)
        if (strlen(generic[i]) == length && memcmp(generic[i], word, length) == 0)
            return true;
    return length <= strlen("double") || isdigit((unsigned char)*word);
}

/* Keeps of the template arguments only the first that says what the kernel does. */
static char *with_telling_argument(const char *bare)
{
    int name_length = (int)identifier_length(bare);

    for (const char *word = bare + name_length; *word;) {
        size_t length = identifier_length(word);

        if (!says_little(word, length))
            return xasprintf("%.*s<%.*s>", name_length, bare, (int)length, word);
        word += length ? length : 1;
    }
    return xasprintf("%.*s", name_length, bare);
}

/* Takes the text, and returns it printable and cut to at most `limit` columns, between words
 * if that loses little. */
static char *fitted(char *text, size_t limit)
{
    char *printable = text_printable(text), *result = printable;

    if (strlen(printable) > limit) {
        size_t length = limit - 1;
        const char *joint =
            memrchr(printable + length - MAX_WORD_BYTES / 2, '_', MAX_WORD_BYTES / 2);

        if (joint)
            length = joint + 1 - printable;
        while ((printable[length] & 0xc0) == 0x80)
            length--;
        result = xasprintf("%.*s…", (int)length, printable);
        free(printable);
    }
    free(text);
    return result;
}

static char *shorten(const char *name)
{
    char *bare = bare_signature(name);

    if (!bare)
        return fitted(xstrdup(*name ? name : "(unnamed)"), MAX_NAME_BYTES);
    if (strlen(bare) <= MAX_PLAIN_BYTES)
        return fitted(bare, MAX_NAME_BYTES);

    char *shorter = with_telling_argument(bare);
    free(bare);
    return fitted(shorter, MAX_NAME_BYTES);
}

struct entry {
    const char *full;
    char **name;
};

static int by_name_then_full(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strcmp(*a->name, *b->name);

    return order ? order : strcmp(a->full, b->full);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;

    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static bool in_word(char c)
{
    return in_identifier(c) && c != '_';
}

/* The word of a name at or after the byte `at`, without the namespaces that qualify it. */
static char *word_at(const char *name, size_t at)
{
    const char *word = name + at;
    size_t length = 0;

    while (*word && !in_word(*word))
        word++;
    while (word > name && in_word(word[-1]))
        word--;
    while (strncmp(word + identifier_length(word), "::", 2) == 0)
        word += identifier_length(word) + 2;
    while (in_word(word[length]))
        length++;
    return fitted(xasprintf("%.*s", (int)length, word), MAX_WORD_BYTES);
}

/* Adds to each name the word at which the sorted group's full names part. */
static void add_words(struct entry *group, size_t count)
{
    size_t at = common_length(group[0].full, group[count - 1].full);

    for (size_t i = 0; i < count; i++) {
        char *word = word_at(group[i].full, at), *old = *group[i].name;

        if (*word) {
            *group[i].name = xasprintf("%s [%s]", old, word);
            free(old);
        }
        free(word);
    }
}

static void add_numbers(struct entry *group, size_t count)
{
    for (size_t i = 0, number = 0; i < count; i++) {
        char *old = *group[i].name;

        number += i == 0 || strcmp(group[i].full, group[i - 1].full) != 0;
        *group[i].name = xasprintf("%s #%zu", old, number);
        free(old);
    }
}

/* Calls `mend` for each group of different kernels under one name. False if there is none. */
static bool mend_clashes(struct entry *entries, size_t count, void (*mend)(struct entry *, size_t))
{
    bool found = false;

    qsort(entries, count, sizeof *entries, by_name_then_full);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && strcmp(*entries[first].name, *entries[end].name) == 0;)
            end++;
        if (strcmp(entries[first].full, entries[end - 1].full) != 0) {
            mend(entries + first, end - first);
            found = true;
        }
    }
    return found;
}

char **names_shorten(char *const *full_names, size_t count)
{
    char **names = xcalloc(count, sizeof *names);
    struct entry *entries = xcalloc(count, sizeof *entries);

    for (size_t i = 0; i < count; i++) {
        names[i] = shorten(full_names[i]);
        entries[i] = (struct entry){full_names[i], &names[i]};
    }
    /* A number can clash in turn with a kernel that is really called "add #2". */
    for (bool clashed = mend_clashes(entries, count, add_words); clashed;)
        clashed = mend_clashes(entries, count, add_numbers);
    free(entries);
    return names;
}

char *name_short(const char *symbol)
{
    char *full_name = name_demangle(symbol);
    char **names = names_shorten(&full_name, 1), *name = names[0];

    free(names);
    free(full_name);
    return name;
}

bool name_is_pseudonym(const char *name)
{
    const char *end = strrchr(name, '_');

    return end && strlen(end + 1) == PSEUDONYM_DIGITS &&
           strspn(end + 1, "0123456789abcdef") == PSEUDONYM_DIGITS;
}
