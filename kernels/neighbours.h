/* Other processes that share the device. They are copies of this program, and are not recorded.
 * Each ends when this process does, however that ends. */
#ifndef KWATCH_KERNELS_NEIGHBOURS_H
#define KWATCH_KERNELS_NEIGHBOURS_H

#include <stdbool.h>

/* Runs this program's command line again. Call it before opening the device. */
void neighbours_start(unsigned count, char *const *argv);

/* Returns once all have opened the device, which would otherwise blur the moment they begin. */
void neighbours_await(void);

/* Lets them begin. Later calls do nothing. */
void neighbours_release(void);
void neighbours_stop(void);

bool is_neighbour(void);

/* In a neighbour: waits to be released, then repeats `work` until it is stopped. */
void neighbour_serve(void (*work)(void));

#endif
