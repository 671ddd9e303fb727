/* Maps the app's handles (functions, streams, queues) to what we know of them.
 * Finding takes no lock; the other operations do. Values belong to the caller. */
#ifndef KWATCH_RECORDER_HANDLE_MAP_H
#define KWATCH_RECORDER_HANDLE_MAP_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct handle_map {
    pthread_mutex_t lock; /* guards changes; nothing is taken under it */
    _Atomic(struct handle_table *) table;
};

#define HANDLE_MAP_INIT                   \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* NULL if the handle is not there. */
void *handle_map_find(struct handle_map *map, const void *handle);

/* The handle must not be NULL. False when memory runs out. */
bool handle_map_put(struct handle_map *map, const void *handle, void *value);

/* Returns the value that the handle had, or NULL. */
void *handle_map_remove(struct handle_map *map, const void *handle);
void handle_map_clear(struct handle_map *map);

#endif
