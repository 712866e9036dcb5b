/*
 * Lists the cables of the local subnet, or of a cache file.
 *
 *     cc cables.c $(pkg-config --cflags --libs libibnetdisc) -o cables
 *     ./cables [CACHE]
 */

#include "describe.h"

static void list(ibnd_port_t *port, void *count)
{
	if (is_first_end(port)) {
		print_cable(port);
		++*(int *)count;
	}
}

int main(int argc, char **argv)
{
	/* A call that fails has said why on stderr. */
	ibnd_fabric_t *fabric = argc > 1 ? ibnd_load_fabric(argv[1], 0) : ibnd_discover_fabric(NULL, 0, NULL, NULL);
	if (!fabric)
		return 1;

	int count = 0;
	ibnd_iter_ports(fabric, list, &count);
	printf("%d cables\n", count);
	ibnd_destroy_fabric(fabric);
	return 0;
}
