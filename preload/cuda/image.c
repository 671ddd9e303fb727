#include "preload/cuda/image.h"

#include "preload/recorder/environment.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define WRAPPER_MAGIC 0x466243b1U
#define FATBIN_MAGIC 0xba55ed50U
#define ENTRY_PTX 1
#define ENTRY_MACHINE_CODE 2
#define ENTRY_FLAG_DEBUG 2 /* set by -G, and neither by -lineinfo nor by -G with -dopt=on */

/* What nvcc's host code points to: fatbinary_section.h. */
struct wrapper {
    uint32_t magic, version;
    const void *fatbin;
};

/* A fat binary is this header, then entries, each with its payload behind it. */
struct fatbin {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
};

struct entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t unused[3];
    uint32_t architecture;
    uint32_t name_offset, name_bytes;
    uint64_t flags;
};

/* PTX and newer cubins hold the compiler's banner; older cubins have 124 for 12.4 as version. */
static uint32_t toolkit_of(const char *code, size_t size)
{
    static const char banner[] = "Cuda compilation tools, release ";
    char release[8] = "";
    Elf64_Ehdr elf;

    const char *found = memmem(code, size, banner, sizeof banner - 1);
    if (found && (size_t)(code + size - found) >= sizeof banner + sizeof release) {
        char *dot;
        memcpy(release, found + sizeof banner - 1, sizeof release - 1);
        unsigned long major = strtoul(release, &dot, 10);
        return *dot == '.' ? major * 1000 + strtoul(dot + 1, NULL, 10) * 10 : 0;
    }
    if (size < sizeof elf || memcmp(code, ELFMAG, SELFMAG) != 0)
        return 0;
    memcpy(&elf, code, sizeof elf);
    bool names_release = elf.e_version >= 70 && elf.e_version < 130;
    return names_release ? elf.e_version / 10 * 1000 + elf.e_version % 10 * 10 : 0;
}

static void take(struct fingerprint *print, const char *code, size_t size)
{
    print->hash = XXH3_64bits_withSeed(code, size, print->hash);
    if (!print->toolkit)
        print->toolkit = toolkit_of(code, size);
}

static void note_entry(struct fingerprint *print, const struct entry *entry)
{
    print->is_debug |= (entry->flags & ENTRY_FLAG_DEBUG) != 0;
    if (entry->kind == ENTRY_MACHINE_CODE && entry->architecture / 10 < GENERATIONS)
        print->machine_code[entry->architecture / 10] |= 1U << entry->architecture % 10;
    if (entry->kind == ENTRY_PTX && entry->architecture > print->ptx_target)
        print->ptx_target = entry->architecture;
}

/* Only -G has ptxas describe the registers to a debugger. */
static void note_cubin(struct fingerprint *print, const char *cubin, size_t size)
{
    static const char section[] = ".nv_debug_info_reg_sass";

    print->is_debug = memmem(cubin, size, section, sizeof section) != NULL;
}

/* By its line ".target sm_75, debug". */
static void note_ptx(struct fingerprint *print, const char *text)
{
    static const char directive[] = ".target sm_", option[] = "debug";
    const char *line = strstr(text, directive);

    if (line) {
        print->ptx_target = strtoul(line + sizeof directive - 1, NULL, 10);
        print->is_debug = memmem(line, strcspn(line, "/\n"), option, sizeof option - 1) != NULL;
    }
}

static void take_entries(struct fingerprint *print, const char *at, size_t left,
                         uint32_t architecture)
{
    struct entry entry;

    while (left >= sizeof entry) {
        memcpy(&entry, at, sizeof entry);
        if (entry.header_bytes < sizeof entry || entry.header_bytes > left ||
            entry.bytes > left - entry.header_bytes)
            return;
        note_entry(print, &entry);
        if (!architecture ||
            (entry.kind == ENTRY_MACHINE_CODE && entry.architecture / 10 == architecture / 10))
            take(print, at + entry.header_bytes, entry.bytes);
        at += entry.header_bytes + entry.bytes;
        left -= entry.header_bytes + entry.bytes;
    }
}

static void take_fatbin(struct fingerprint *print, const char *image, uint32_t architecture)
{
    struct fatbin header;

    memcpy(&header, image, sizeof header);
    take_entries(print, image + header.header_bytes, header.bytes, architecture);
    if (!print->hash) /* no machine code fits: the driver compiled the PTX */
        take_entries(print, image + header.header_bytes, header.bytes, 0);
}

/* A cubin ends with its two tables of headers. */
static size_t cubin_size(const char *image)
{
    Elf64_Ehdr elf;

    memcpy(&elf, image, sizeof elf);
    size_t sections = elf.e_shoff + (size_t)elf.e_shnum * elf.e_shentsize;
    size_t segments = elf.e_phoff + (size_t)elf.e_phnum * elf.e_phentsize;
    return sections > segments ? sections : segments;
}

struct fingerprint image_fingerprint(const void *image, uint32_t architecture)
{
    struct fingerprint print = {0};
    uint32_t magic;

    memcpy(&magic, image, sizeof magic);
    if (magic == WRAPPER_MAGIC) {
        image = ((const struct wrapper *)image)->fatbin;
        memcpy(&magic, image, sizeof magic);
    }
    if (magic == FATBIN_MAGIC) {
        take_fatbin(&print, image, architecture);
    } else if (memcmp(image, ELFMAG, SELFMAG) != 0) {
        take(&print, image, strlen(image));
        note_ptx(&print, image);
    } else if (((const char *)image)[EI_CLASS] == ELFCLASS64) {
        take(&print, image, cubin_size(image));
        note_cubin(&print, image, cubin_size(image));
    }
    return print;
}

/* The file may have changed since the driver read it, so nothing that it says of its size is
 * trusted. A zero follows the last byte. */
static struct fingerprint fingerprint_content(const char *content, size_t size)
{
    struct fingerprint print = {0};
    struct fatbin header = {0};

    memcpy(&header, content, size < sizeof header ? size : sizeof header);
    if (header.magic == FATBIN_MAGIC && header.header_bytes <= size)
        take_entries(&print, content + header.header_bytes, size - header.header_bytes, 0);
    else if (strncmp(content, ELFMAG, SELFMAG) == 0)
        note_cubin(&print, content, size);
    else
        note_ptx(&print, content);
    print.hash = 0; /* a file's is of all its bytes */
    take(&print, content, size);
    return print;
}

struct fingerprint image_file_fingerprint(const char *path)
{
    struct fingerprint print = {0};
    struct stat status;

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return print;
    char *code = fstat(file, &status) == 0 && status.st_size ? calloc(1, status.st_size + 1) : NULL;
    if (code && read(file, code, status.st_size) == status.st_size)
        print = fingerprint_content(code, status.st_size);
    free(code);
    close(file);
    return print;
}

/* Machine code runs on its own architecture, and on later ones of the same generation. */
static bool needs_ptx(const struct fingerprint *print, uint32_t architecture)
{
    if (!print->ptx_target || !architecture || architecture / 10 >= GENERATIONS)
        return false;

    const char *forced = environment_find("CUDA_FORCE_PTX_JIT");
    return (forced && strcmp(forced, "1") == 0) ||
           !(print->machine_code[architecture / 10] & ((2U << architecture % 10) - 1));
}

struct trace_code fingerprint_code(const struct fingerprint *print, uint32_t architecture)
{
    struct trace_code code = {
        .hash = print->hash, .toolkit = print->toolkit, .architecture = architecture};

    if (print->hash)
        code.flags = print->is_debug ? TRACE_CODE_DEBUG : TRACE_CODE_OPTIMIZED;
    if (needs_ptx(print, architecture)) {
        code.flags |= TRACE_CODE_FROM_PTX;
        code.ptx_target = print->ptx_target;
    }
    return code;
}
