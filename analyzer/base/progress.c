#include "analyzer/base/progress.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text.h"
#include "analyzer/base/units.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_MS = 500,
    REDRAW_MS = 100
};

/* Guards the two variables below, and the line itself. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t next_draw_ms; /* 0 until work starts */
static size_t columns_shown;

static int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw(const char *activity, uint64_t done, uint64_t total)
{
    char *text = text_printable(activity);
    int padding = (int)columns_shown;
    char *line = total ? xasprintf("%.50s %.0f%%", text, done < total ? 100.0 * done / total : 100)
                       : xasprintf("%.50s %s", text, format_count(done).text);

    columns_shown = fprintf(stderr, "%-*s\r", padding, line) - 1;
    free(line);
    free(text);
}

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
    int64_t now = now_ms();

    pthread_mutex_lock(&lock);
    if (next_draw_ms == 0) {
        next_draw_ms = now + QUIET_MS;
    } else if (now >= next_draw_ms) {
        next_draw_ms = now + REDRAW_MS;
        if (isatty(STDERR_FILENO))
            draw(activity, done, total);
    }
    pthread_mutex_unlock(&lock);
}

void progress_clear(void)
{
    pthread_mutex_lock(&lock);
    if (columns_shown > 0)
        fprintf(stderr, "%*s\r", (int)columns_shown, "");
    columns_shown = 0;
    next_draw_ms = 0;
    pthread_mutex_unlock(&lock);
}
