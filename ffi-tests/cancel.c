/* Cancels a thread in every export that can block. The fabric must have a problem, and a cache larger than a pipe. */

#define _GNU_SOURCE
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <infiniband/ibnetdisc_ext.h>

#include "pause.h"

#define HANG_SECONDS 120

typedef void call_t(void);

static ibnd_fabric_t *fabric;
static int finished_calls;

static void scan(void)
{
	ibnd_destroy_fabric(ibnd_discover_fabric(NULL, 0, NULL, NULL));
	CHECK(errno == 0);
}

static void load(void)
{
	ibnd_destroy_fabric(ibnd_load_fabric("pipe", 0));
	CHECK(errno == 0);
}

static void save(void)
{
	CHECK(ibnd_cache_fabric(fabric, "pipe", 0) == 0);
}

/* As a daemon does. The library's calls are its only cancellation points. */
static void *repeat(void *call)
{
	for (finished_calls = 0; finished_calls < 2; finished_calls++)
		((call_t *)call)();
	return NULL;
}

static pthread_t start(call_t *call)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, repeat, call) == 0);
	return thread;
}

static void check_cancelled(pthread_t thread, int calls)
{
	void *result;
	CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && finished_calls == calls);
}

/* Opening the pipe waits until the thread has opened its end, and so is in its call. */
static void cancel_at_pipe(call_t *call, const char *from, const char *to)
{
	pthread_t thread = start(call);
	FILE *in = fopen(from, "r"), *out = fopen(to, "w");
	CHECK(in && out && pthread_cancel(thread) == 0);
	for (int byte; (byte = getc(in)) != EOF;)
		putc(byte, out);
	CHECK(fclose(in) == 0 && fclose(out) == 0);
	check_cancelled(thread, 1);
}

static void cancel_self(void)
{
	CHECK(pthread_cancel(pthread_self()) == 0);
	pthread_testcancel();
}

static void cancel_at_node(ibnd_node_t *node, void *unused)
{
	(void)node, (void)unused;
	cancel_self();
}

static void cancel_at_problem(const ibnd_problem_t *problem, void *unused)
{
	(void)problem, (void)unused;
	cancel_self();
}

static void iterate_nodes(void)
{
	ibnd_iter_nodes(fabric, cancel_at_node, NULL);
}

static void iterate_problems(void)
{
	ibnd_iter_problems(fabric, cancel_at_problem, NULL);
}

int main(void)
{
	alarm(HANG_SECONDS);
	for (size_t i = 0; i < COUNT(pausing_calls); i++) {
		pause_next(pausing_calls[i]);
		pthread_t thread = start(scan);
		CHECK(sem_wait(&has_paused) == 0 && pthread_cancel(thread) == 0 && sem_post(&may_resume) == 0);
		check_cancelled(thread, 1);
	}

	int state;
	CHECK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state) == 0);
	CHECK((fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL)));
	CHECK(pthread_setcancelstate(state, &state) == 0 && state == PTHREAD_CANCEL_DISABLE);

	CHECK(mkfifo("pipe", 0600) == 0);
	cancel_at_pipe(save, "pipe", "copy");
	cancel_at_pipe(load, "copy", "pipe");
	check_cancelled(start(iterate_nodes), 0);
	check_cancelled(start(iterate_problems), 0);
	ibnd_destroy_fabric(fabric);
	return 0;
}
