/* Stops a thread inside a call to libibumad, so that a race happens every time. Define _GNU_SOURCE first. */

#ifndef PAUSE_H
#define PAUSE_H

#include <dlfcn.h>
#include <semaphore.h>
#include <string.h>

#include <infiniband/umad.h>

#include "check.h"

static const char *const pausing_calls[] = {"umad_get_port", "umad_open_port", "umad_send", "umad_close_port"};

static const char *pause_in;
static sem_t has_paused, may_resume;

/* The next such call posts `has_paused`, and waits for `may_resume` at a cancellation point. */
static void pause_next(const char *call)
{
	CHECK(sem_init(&has_paused, 0, 0) == 0 && sem_init(&may_resume, 0, 0) == 0);
	pause_in = call;
}

static void *real_after_pause(const char *call)
{
	if (pause_in && !strcmp(call, pause_in)) {
		pause_in = NULL;
		CHECK(sem_post(&has_paused) == 0 && sem_wait(&may_resume) == 0);
	}
	return dlsym(RTLD_NEXT, call);
}

#define REAL(call) ((__typeof__(&call))real_after_pause(#call))

int umad_get_port(const char *device, int number, umad_port_t *port)
{
	return REAL(umad_get_port)(device, number, port);
}

int umad_open_port(const char *device, int number)
{
	return REAL(umad_open_port)(device, number);
}

int umad_send(int port, int agent, void *umad, int length, int timeout_ms, int retries)
{
	return REAL(umad_send)(port, agent, umad, length, timeout_ms, retries);
}

int umad_close_port(int port)
{
	return REAL(umad_close_port)(port);
}

#endif
