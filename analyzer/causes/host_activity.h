/* Names the activity that took the time which the host lost. */
#ifndef KWATCH_CAUSES_HOST_ACTIVITY_H
#define KWATCH_CAUSES_HOST_ACTIVITY_H

#include "analyzer/causes/cause.h"

/* The detail whose activities grew by enough of the loss, or else DETAIL_SYNC if the host waits for
 * the device more often; or DETAIL_NONE. */
enum detail host_activity_find(const struct contrast *contrast);

/* Whether the host waits for the device more often on the slow side. */
bool host_activity_waits_more(const struct contrast *contrast);

/* For another cause's test: quotes the detail's calls, and takes their line. */
void host_activity_cite(struct inquiry *inquiry, enum detail detail);

/* Proposes it, with its evidence and its line. */
void host_activity_blame(struct inquiry *inquiry, enum detail detail);

#endif
