/* SIGINT and SIGTERM, for a command that blocks them and polls, so as to stop in good order. */
#pragma once

#include <signal.h>

/* Added to the signal's number. */
enum {
    EXIT_BY_SIGNAL = 128
};

sigset_t stop_signals(void);

/* Takes the signal that is waiting; 0 if none is. */
int pending_stop_signal(void);
