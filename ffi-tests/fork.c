/* Forks while another thread is in each step of a scan. The child and that thread must both get their fabric. */

#define _GNU_SOURCE
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <infiniband/ibnetdisc.h>

#include "pause.h"

#define HANG_SECONDS 60

static void *scan(void *unused)
{
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	CHECK(fabric);
	ibnd_destroy_fabric(fabric);
	return unused;
}

int main(void)
{
	alarm(2 * HANG_SECONDS);
	for (size_t i = 0; i < COUNT(pausing_calls); i++) {
		pthread_t thread;
		int status;
		pause_next(pausing_calls[i]);
		CHECK(pthread_create(&thread, NULL, scan, NULL) == 0 && sem_wait(&has_paused) == 0);
		pid_t child = fork();
		if (child == 0) {
			alarm(HANG_SECONDS);
			scan(NULL);
			return 0;
		}
		CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
		CHECK(sem_post(&may_resume) == 0 && pthread_join(thread, NULL) == 0);
	}
	return 0;
}
