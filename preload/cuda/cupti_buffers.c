#include "preload/cuda/cupti_buffers.h"

#include "preload/cuda/cupti_library.h"
#include "preload/recorder/recorder.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

/* Changing buffers costs the launching thread 13 us, which this spreads over 1200 launches. */
#define BUFFER_BYTES (256 << 10)
/* Cleared buffers kept for reuse, so that the launching thread takes no page faults. */
#define MOST_SPARE 8
/* Records that may wait for the writer. Past this their launches go untimed. */
#define MOST_UNREAD_BYTES (16 << 20)

struct buffer {
    uint8_t data[BUFFER_BYTES]; /* first: CUPTI returns its address */
    const void *last_read;
    size_t used;
    int64_t lent_ns;
    bool is_returned;
    TAILQ_ENTRY(buffer) link;
};

/* Guards all below, and `used` and `is_returned`. Nothing is taken under it.
 * Only the writer removes from `lent`, so a buffer stays valid for it without the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, buffer) lent = TAILQ_HEAD_INITIALIZER(lent); /* oldest first */
static TAILQ_HEAD(, buffer) spare = TAILQ_HEAD_INITIALIZER(spare);
static size_t spare_count, unread_bytes;
static bool is_distrusted;

static struct buffer *fresh_buffer(void)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = TAILQ_FIRST(&spare);
    if (buffer) {
        TAILQ_REMOVE(&spare, buffer, link);
        spare_count--;
    }
    bool is_backed_up = unread_bytes > MOST_UNREAD_BYTES;
    pthread_mutex_unlock(&lock);
    if (buffer || is_backed_up)
        return buffer;

    buffer = mmap(NULL, sizeof *buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return buffer == MAP_FAILED ? NULL : buffer;
}

void cupti_buffer_lend(uint8_t **data, size_t *size, size_t *record_limit)
{
    struct buffer *buffer = fresh_buffer();

    *data = buffer ? buffer->data : NULL;
    *size = buffer ? BUFFER_BYTES : 0;
    *record_limit = 0;
    if (!buffer)
        return;
    pthread_mutex_lock(&lock);
    buffer->lent_ns = recorder_now_ns();
    buffer->is_returned = false;
    TAILQ_INSERT_TAIL(&lent, buffer, link);
    pthread_mutex_unlock(&lock);
}

void cupti_buffer_take_back(struct CUctx_st *context, uint32_t stream, uint8_t *data, size_t size,
                            size_t used)
{
    struct buffer *buffer = (struct buffer *)data;

    (void)context, (void)stream, (void)size;
    if (!buffer)
        return;
    pthread_mutex_lock(&lock);
    buffer->used = is_distrusted ? 0 : used;
    buffer->is_returned = true;
    unread_bytes += buffer->used;
    pthread_mutex_unlock(&lock);
}

void cupti_buffers_distrust(void)
{
    pthread_mutex_lock(&lock);
    is_distrusted = true;
    pthread_mutex_unlock(&lock);
}

static void recycle(struct buffer *buffer)
{
    memset(buffer->data, 0, buffer->used);
    buffer->last_read = NULL;

    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&lent, buffer, link);
    unread_bytes -= buffer->used;
    bool is_kept = spare_count < MOST_SPARE && !is_distrusted;
    if (is_kept) {
        TAILQ_INSERT_HEAD(&spare, buffer, link);
        spare_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        munmap(buffer, sizeof *buffer);
}

/* Goes on from where the last reading stopped. In a buffer that CUPTI still holds, the first
 * record without times is the end for now. */
static void read_on(struct buffer *buffer, size_t bytes, bool is_held, cupti_taker *take)
{
    struct cupti_record record;

    for (const void *at; bytes && (at = cupti_next_record(buffer->data, bytes, buffer->last_read));
         buffer->last_read = at) {
        if (!cupti_record_parse(at, &record))
            continue;
        if (is_held && !record.has_times)
            return;
        take(&record);
    }
}

void cupti_buffers_read(int64_t held_before_ns, cupti_taker *take)
{
    pthread_mutex_lock(&lock);
    for (struct buffer *buffer = TAILQ_FIRST(&lent), *next; buffer; buffer = next) {
        bool is_returned = buffer->is_returned;
        bool is_closed = buffer->lent_ns < held_before_ns && !is_distrusted;
        next = TAILQ_NEXT(buffer, link);
        pthread_mutex_unlock(&lock);
        if (is_returned) {
            read_on(buffer, buffer->used, false, take);
            recycle(buffer);
        } else if (is_closed) {
            read_on(buffer, BUFFER_BYTES, true, take);
        }
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
}

int64_t cupti_buffers_oldest_ns(void)
{
    pthread_mutex_lock(&lock);
    int64_t oldest_ns = TAILQ_EMPTY(&lent) ? INT64_MAX : TAILQ_FIRST(&lent)->lent_ns;
    pthread_mutex_unlock(&lock);
    return oldest_ns;
}
