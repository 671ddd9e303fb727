#include "preload/callsite/python_lines.h"

#include "preload/callsite/walk_memory.h"

static bool take(struct line_table *table, void *bytes, size_t size)
{
    table->at += size;
    return table->at <= table->end && peek(table->at - size, bytes, size);
}

struct step {
    uint8_t bytes;
    int8_t lines;
};

/* Each step leads to where a line starts. */
int python_line_3_6(struct line_table table, int line, long offset)
{
    for (struct step step; take(&table, &step, sizeof step) && (offset -= step.bytes) >= 0;)
        line += step.lines;
    return line;
}

/* Each step is a stretch of code and its line. */
int python_line_3_10(struct line_table table, int line, long offset)
{
    for (struct step step; take(&table, &step, sizeof step);) {
        bool has_line = step.lines != INT8_MIN;
        line += has_line ? step.lines : 0;
        if ((offset -= step.bytes) < 0)
            return has_line ? line : 0;
    }
    return 0;
}

/* An entry's first byte alone has the top bit. Four bits of form follow, and three of length. */
#define STARTS_ENTRY 0x80
enum form {
    FORM_SAME_LINE = 10, /* as are all before it; the next two are 1 and 2 lines on */
    FORM_STEP_FOLLOWS = 13,
    FORM_NO_LINE = 15,
};

/* Six bits a byte, the lowest first, with a seventh if more follow. The lowest bit is the sign. */
static int take_step(struct line_table *table)
{
    unsigned value = 0;
    uint8_t byte = 0x40;

    for (unsigned shift = 0; shift < 24 && byte & 0x40 && take(table, &byte, 1); shift += 6)
        value |= (byte & 0x3fU) << shift;
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

int python_line_3_11(struct line_table table, int line, long offset)
{
    for (uint8_t byte; take(&table, &byte, 1);) {
        if (!(byte & STARTS_ENTRY))
            continue;
        int form = byte >> 3 & 0xf;
        if (form >= FORM_STEP_FOLLOWS && form != FORM_NO_LINE)
            line += take_step(&table);
        else if (form > FORM_SAME_LINE && form != FORM_NO_LINE)
            line += form - FORM_SAME_LINE;
        if ((offset -= 2L * ((byte & 7) + 1)) < 0)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}
