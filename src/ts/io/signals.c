#include "ts/io/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Any thread may run a handler. */
static atomic_bool save_wanted;
static atomic_bool termination_wanted;
static struct sigaction programs_on_request;
static struct sigaction programs_on_termination;
static int holders;
static bool delays;

static void on_signal(int number, siginfo_t *info, void *context) {
  if (number == SIGTERM) {
    termination_wanted = true;
    return;
  }
  save_wanted = true;
  const struct sigaction *own = &programs_on_request;
  if (own->sa_handler == SIG_DFL || own->sa_handler == SIG_IGN)
    return;
  if ((unsigned)own->sa_flags & SA_SIGINFO)
    own->sa_sigaction(number, info, context);
  else
    own->sa_handler(number);
}

static bool is_ours(int number) {
  struct sigaction present;
  sigaction(number, NULL, &present);
  return present.sa_sigaction == on_signal;
}

static void take_over(int number, struct sigaction *programs) {
  if (is_ours(number))
    return;
  sigaction(number, NULL, programs);
  const struct sigaction ours = {
      .sa_sigaction = on_signal, .sa_mask = programs->sa_mask, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(number, &ours, NULL);
}

/* A handler that the program has set meanwhile stays. */
static void give_back(int number, const struct sigaction *programs) {
  if (is_ours(number))
    sigaction(number, programs, NULL);
}

void signals_hold(void) {
  holders++;
  signals_listen();
}

void signals_listen(void) {
  take_over(SIGUSR1, &programs_on_request);
}

void signals_release(void) {
  if (--holders)
    return;
  give_back(SIGUSR1, &programs_on_request);
  save_wanted = false;
}

void signals_delay_termination(void) {
  delays = true;
  take_over(SIGTERM, &programs_on_termination);
}

void signals_allow_termination(void) {
  if (!delays)
    return;
  delays = false;
  give_back(SIGTERM, &programs_on_termination);
  if (atomic_exchange(&termination_wanted, false))
    (void)raise(SIGTERM);
}

SignalRequest signals_take_request(void) {
  const bool saves = atomic_exchange(&save_wanted, false);
  if (termination_wanted)
    return programs_on_termination.sa_handler == SIG_DFL ? REQUEST_TERMINATION : REQUEST_TELL;
  return saves ? REQUEST_SAVE : REQUEST_NONE;
}

void signals_terminate(void) {
  (void)signal(SIGTERM, SIG_DFL);
  (void)raise(SIGTERM);
  _exit(128 + SIGTERM); /* if the signal is blocked, or this is the first process of a container */
}
