/* Energy-efficient Ethernet: an idle transmitter sleeps, and its next frame waits for it to wake.
 *
 * A sleeping port keeps `control_due` set, so the wake-up goes ahead of every frame as a pause
 * would, and ports without EEE pay nothing for it. */
#pragma once

#include "models/port/port.h"

/* After port_connect(). The port starts asleep. */
void eee_attach(Port *port, const EeeSettings *settings);

/* Moves the port's last frame, and so its falling asleep, this much later. */
void eee_postpone(Port *port, SimTime delay);
