/*
 * A check for a monitoring system: says whether a scan was whole, and what it missed.
 *
 *     cc monitor.c $(pkg-config --cflags --libs libibnetdisc) -o monitor
 *     ./monitor
 *
 * It exits as a Nagios plugin does.
 */

#include <errno.h>
#include <string.h>

#include <infiniband/ibnetdisc_ext.h>

#include "describe.h"

enum { OK, WARNING, CRITICAL, UNKNOWN };

/* The problem lasts only until this returns. */
static void print_problem(const ibnd_problem_t *problem, void *unused)
{
	(void)unused;
	if (problem->node) {
		describe(problem->node);
		fputs(": ", stdout);
	}
	puts(problem->message);
}

int main(void)
{
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	if (!fabric) {
		printf("UNKNOWN: cannot scan: %s\n", strerror(errno));
		return UNKNOWN;
	}

	int nodes = 0, problems = ibnd_iter_problems(fabric, NULL, NULL);
	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		nodes++;

	/* A duplicate LID is a problem, yet leaves the scan complete. */
	int state = ibnd_fabric_completeness(fabric) != IBND_FABRIC_COMPLETE ? CRITICAL : problems ? WARNING : OK;
	const char *names[] = {[OK] = "OK", [WARNING] = "WARNING", [CRITICAL] = "CRITICAL"};
	printf("%s: nodes=%d problems=%d\n", names[state], nodes, problems);
	ibnd_iter_problems(fabric, print_problem, NULL);
	ibnd_destroy_fabric(fabric);
	return state;
}
