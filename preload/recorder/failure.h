/* Counts the launches that the driver refuses, by kernel and error. */
#ifndef KWATCH_RECORDER_FAILURE_H
#define KWATCH_RECORDER_FAILURE_H

#include "preload/recorder/recorder.h"

/* For a hook, after it has cancelled the call. `name` is never freed, and NULL if it is unknown.
 * `error` is the name of `code`, or NULL if it has none. Keeps errno. */
__attribute__((cold)) void failure_record(enum trace_kind kind, const char *name, const char *error,
                                          int code);

extern const struct source failure_source;

/* For the child of a fork. */
void failures_forget(void);

#endif
