/* The lock of what any thread may register: kernels, devices and facts. Only the allocator's locks
 * are taken under it. It is held across fork, so a child finds all three whole. */
#ifndef KWATCH_RECORDER_REGISTRY_H
#define KWATCH_RECORDER_REGISTRY_H

/* Unlocking restores the errno that locking found. */
void registry_lock(void);
void registry_unlock(void);

#endif
