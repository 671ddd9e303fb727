/* Running another program in the foreground. */
#ifndef KWATCH_BASE_CHILD_H
#define KWATCH_BASE_CHILD_H

/* Runs it with our streams and environment, and passes on the signals that are sent to us. Returns
 * its status as a shell would: 128 and the signal's number if one ended it, and 126 or 127, after
 * a line on stderr, if it cannot be run. */
int child_run(char *const *argv);

#endif
