#include "preload/callsite/python_layout.h"

#include "preload/interpose/interpose.h"

#include <dlfcn.h>
#include <string.h>

struct python python;

/* From each release's headers. They are fixed within a release. */
/* clang-format off */
#define NO NO_FIELD
static const struct python_layout layouts[] = {
/*      state          frame                  code                 text      runtime          interpreter */
    {8,  {176, 24, NO}, {24, 32, 104, 116, 1}, {104, 40, 120, NO},  {48, 72}, {40, 1152, 544}, {8, NO, NO},    python_line_3_6},
    {9,  {176, 24, NO}, {24, 32, 104, 116, 1}, {104, 40, 120, NO},  {48, 72}, {40, 352, NO},   {8, NO, 816},   python_line_3_6},
    {10, {176, 24, NO}, {24, 32, 96, 108, 0},  {104, 40, 120, NO},  {48, 72}, {40, 352, NO},   {8, NO, 816},   python_line_3_10},
    {11, {152, 56, 8},  {48, 32, 56, 69, 0},   {112, 72, 136, 184}, {48, 72}, {48, 360, NO},   {16, NO, 848},  python_line_3_11},
    {12, {136, 56, 0},  {8, 0, 56, 70, 3},     {112, 68, 136, 192}, {40, 56}, {48, NO, NO},    {72, 384, 312}, python_line_3_11},
    {13, {152, 72, NO}, {8, 0, 56, 70, 3},     {112, 68, 136, 200}, {40, 56}, {NO, NO, NO},    {NO, NO, NO},   python_line_3_11},
    {14, {152, 72, NO}, {8, 0, 56, 74, 3},     {112, 68, 136, 208}, {40, 56}, {NO, NO, NO},    {NO, NO, NO},   python_line_3_11},
};
/* clang-format on */

/* From 3.13 on those offsets change between patches, and the runtime begins with a table of them
 * for debuggers. These are places in it. */
static const struct published {
    int minor, newest_interpreter, first_state, gil_pointer, collector, collecting;
} published[] = {
    {13, 40, 72, 112, 80, 576},
    {14, 40, 72, 120, 88, 656},
};

static uintptr_t address_of(const char *name)
{
    void *symbol = real_dlsym(RTLD_DEFAULT, name);

    if (!symbol)
        dlerror(); /* our failures are not for the app to find */
    return (uintptr_t)symbol;
}

/* Releases before 3.11 are told by functions that they brought. */
static int minor_release(void)
{
    const unsigned long *version = (const void *)address_of("Py_Version");

    if (version)
        return *version >> 24 == 3 ? (int)(*version >> 16 & 0xff) : 0;
    if (address_of("Py_NewRef"))
        return 10;
    if (address_of("PyFrame_GetCode"))
        return 9;
    return address_of("PyCode_NewWithPosOnlyArgs") ? 8 : 0;
}

static int published_at(int place)
{
    return (int)*(const uint64_t *)(python.runtime + place);
}

static void read_published(const struct published *places)
{
    struct python_layout *layout = &python.layout;

    if (!python.runtime || memcmp((const void *)python.runtime, "xdebugpy", 8) != 0) {
        python.runtime = 0;
        return;
    }
    /* The pointer to the main interpreter follows that to the newest. */
    layout->runtime.interpreter = published_at(places->newest_interpreter) + (int)sizeof(void *);
    layout->interpreter.first_state = published_at(places->first_state);
    layout->interpreter.gil_pointer = published_at(places->gil_pointer);
    layout->interpreter.collecting =
        published_at(places->collector) + published_at(places->collecting);
}

uintptr_t python_load(void)
{
    uintptr_t code_type = address_of("PyCode_Type"), text_type = address_of("PyUnicode_Type");

    if (!code_type || !text_type)
        return 0;
    int minor = minor_release();
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor)
            python = (struct python){layouts[i], address_of("_PyRuntime"), code_type, text_type};
    for (size_t i = 0; i < sizeof published / sizeof *published; i++)
        if (published[i].minor == minor)
            read_published(&published[i]);
    return python.code_type ? address_of("PyEval_EvalCode") : 0;
}
