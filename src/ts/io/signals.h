/* SIGTERM and SIGUSR1 as requests for a checkpoint. The program's own handlers still run: that of
   SIGUSR1 at once, and that of SIGTERM, which may end the process, once the checkpoint is safe. */
#pragma once

#include <petscsys.h>

/* Enclose the life of a TS that writes checkpoints, so that a SIGUSR1 outside its solves
   waits for the next. The pairs may nest, and a further `listen` takes over from a handler that the
   program has set since. */
void signals_hold(void);
void signals_listen(void);
void signals_release(void);

/* Enclose a solve, during which SIGTERM waits. The second delivers one that has come. */
void signals_delay_termination(void);
void signals_allow_termination(void);

/* What has come to this rank, in rising order of weight. */
typedef enum {
  REQUEST_NONE,
  REQUEST_SAVE,       /* SIGUSR1 */
  REQUEST_TELL,       /* SIGTERM, which the program handles or ignores */
  REQUEST_TERMINATION /* SIGTERM, which will end the process */
} SignalRequest;
SignalRequest signals_take_request(void);

/* Ends this process as SIGTERM does. */
void signals_terminate(void) __attribute__((noreturn));
