/* This uses libdw without libdwfl, whose search for debug files may ask servers on the network. */
#include "analyzer/symbols/binary.h"

#include "analyzer/base/memory.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct elf_file {
    int descriptor;
    Elf *elf; /* NULL if there is no such file */
};

struct binary {
    struct elf_file module, debug;
    Dwarf *dwarf;
    bool has_sought_dwarf; /* opening it inflates every compressed section */
};

static bool has_build_id(Elf *elf, const char *wanted)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

    if (size <= 0 || strlen(wanted) != 2 * (size_t)size)
        return false;
    for (ssize_t i = 0; i < size; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", ((const unsigned char *)id)[i]);
        if (memcmp(digits, wanted + 2 * i, 2) != 0)
            return false;
    }
    return true;
}

static void close_file(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    close(file->descriptor);
    file->elf = NULL;
}

/* Does nothing if the file is already open. Frees the path, which came from a trace and so may
 * name a pipe or a device. */
static void try_path(struct elf_file *file, char *path, const char *build_id)
{
    struct stat status;

    if (!file->elf && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        (file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0) {
        file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
        if (!file->elf)
            close(file->descriptor);
        else if (!has_build_id(file->elf, build_id))
            close_file(file);
    }
    free(path);
}

/* The places that gdb looks in, and the module's name with ".debug" added. */
static void find_debug_file(struct binary *binary, const char *path, const char *build_id)
{
    const char *name = basename(path);
    int folder = (int)(name - path);
    GElf_Word checksum;
    const char *link =
        binary->module.elf ? dwelf_elf_gnu_debuglink(binary->module.elf, &checksum) : NULL;
    char *debug_name = link ? xstrdup(link) : xasprintf("%s.debug", name);
    char *paths[] = {
        xasprintf(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2),
        xasprintf("%.*s%s", folder, path, debug_name),
        xasprintf("%.*s.debug/%s", folder, path, debug_name),
        xasprintf(SYSTEM_DEBUG_FOLDER "%.*s%s", folder, path, debug_name),
        debug_name,
    };

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        try_path(&binary->debug, paths[i], build_id);
}

struct binary *binary_open(const char *path, const char *build_id)
{
    struct binary *binary = xcalloc(1, sizeof *binary);

    if (strlen(build_id) < 2)
        return binary;
    elf_version(EV_CURRENT);
    try_path(&binary->module, xstrdup(path), build_id);
    try_path(&binary->module, xstrdup(basename(path)), build_id);
    find_debug_file(binary, path, build_id);
    return binary;
}

void binary_close(struct binary *binary)
{
    dwarf_end(binary->dwarf);
    close_file(&binary->module);
    close_file(&binary->debug);
    free(binary);
}

/* Only a symbol that covers the address: in a stripped file the nearest is some other function. */
static const char *find_symbol(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;

        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
            if (address - symbol.st_value < symbol.st_size &&
                GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
                return elf_strptr(elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

const char *binary_function(struct binary *binary, uint64_t address)
{
    const char *name = find_symbol(binary->module.elf, address);

    return name ? name : find_symbol(binary->debug.elf, address);
}

/* Unit by unit, since clang writes no index of their addresses. With -gsplit-dwarf the lines are in
 * `unit` and the functions in `split`; otherwise the two are the same. */
static bool find_unit(struct binary *binary, uint64_t address, Dwarf_Die *unit, Dwarf_Die *split)
{
    Elf *elf = binary->debug.elf ? binary->debug.elf : binary->module.elf;
    Dwarf_CU *next = NULL;

    if (!binary->has_sought_dwarf && elf)
        binary->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    binary->has_sought_dwarf = true;
    while (dwarf_get_units(binary->dwarf, next, &next, NULL, NULL, unit, NULL) == 0) {
        uint8_t type;

        if (dwarf_haspc(unit, address) <= 0)
            continue;
        if (dwarf_cu_info(next, NULL, &type, NULL, split, NULL, NULL, NULL) != 0 ||
            type != DW_UT_skeleton || !split->addr)
            *split = *unit;
        return true;
    }
    return false;
}

static const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

    return name ? name : dwarf_diename(function);
}

static struct location inlined_from(Dwarf_Die *unit, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;

    if (dwarf_formudata(dwarf_attr(function, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(function, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct location){0};
    return (struct location){.file = dwarf_filesrc(files, file, NULL, NULL), .line = (int)line};
}

/* The scopes round an address as they lie in the code. dwarf_getscopes alone goes on from an
 * inlined function to where it was declared. */
static int find_scopes(Dwarf_Die *unit, uint64_t address, Dwarf_Die **scopes)
{
    Dwarf_Die *declared = NULL;
    int count = dwarf_getscopes(unit, address, &declared);

    count = count > 0 ? dwarf_getscopes_die(&declared[0], scopes) : 0;
    free(declared);
    return count;
}

size_t binary_locate(struct binary *binary, uint64_t address, struct location *locations,
                     size_t room)
{
    struct location *last = locations;
    Dwarf_Die unit, split, *scopes = NULL;

    *last = (struct location){0};
    if (find_unit(binary, address, &unit, &split)) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
        int count = find_scopes(&split, address, &scopes);

        if (dwarf_lineno(line, &last->line) == 0)
            last->file = dwarf_linesrc(line, NULL, NULL);
        for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
            if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
                continue;
            last->function = function_name(&scopes[i]);
            /* Of too many, the outer ones are the app's. */
            if (last + 1 == locations + room)
                memmove(locations, locations + 1, (room - 1) * sizeof *locations);
            else
                last++;
            *last = inlined_from(&unit, &scopes[i]);
        }
        free(scopes);
    }
    last->function = binary_function(binary, address);
    return last + 1 - locations;
}
