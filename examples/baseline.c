/*
 * Saves the subnet's cabling as a baseline, or compares the subnet with one.
 *
 *     cc baseline.c $(pkg-config --cflags --libs libibnetdisc) -o baseline
 *     ./baseline save FILE
 *     ./baseline compare FILE
 *
 * It exits as diff does: 0 for the same, 1 for different, 2 for trouble.
 */

#include <string.h>

#include <infiniband/ibnetdisc_ext.h>

#include "describe.h"

enum { SAME, DIFFERENT, TROUBLE };

struct search {
	ibnd_fabric_t *other;
	const char *label;
	int misses;
};

static int has_cable(ibnd_fabric_t *fabric, const ibnd_port_t *port)
{
	ibnd_node_t *node = ibnd_find_node_guid(fabric, port->node->guid);
	if (!node || port->portnum > node->numports || !node->ports[port->portnum])
		return 0;
	const ibnd_port_t *far = node->ports[port->portnum]->remoteport;
	return far && far->node->guid == port->remoteport->node->guid && far->portnum == port->remoteport->portnum;
}

static void look_for(ibnd_port_t *port, void *user_data)
{
	struct search *search = user_data;
	if (is_first_end(port) && !has_cable(search->other, port)) {
		printf("%s: ", search->label);
		print_cable(port);
		search->misses++;
	}
}

static int compare(ibnd_fabric_t *fabric, const char *file)
{
	ibnd_fabric_t *baseline = ibnd_load_fabric(file, 0);
	if (!baseline)
		return TROUBLE;

	struct search gone = {fabric, "gone", 0}, added = {baseline, "new", 0};
	ibnd_iter_ports(baseline, look_for, &gone);
	ibnd_iter_ports(fabric, look_for, &added);
	ibnd_destroy_fabric(baseline);
	return gone.misses || added.misses ? DIFFERENT : SAME;
}

static int save(ibnd_fabric_t *fabric, const char *file)
{
	if (ibnd_fabric_completeness(fabric) != IBND_FABRIC_COMPLETE) {
		fputs("the scan is partial, so it was not saved\n", stderr);
		return TROUBLE;
	}
	return ibnd_cache_fabric(fabric, file, IBND_CACHE_FABRIC_FLAG_DEFAULT) ? TROUBLE : SAME;
}

int main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[1], "save") && strcmp(argv[1], "compare"))) {
		fputs("usage: baseline save|compare FILE\n", stderr);
		return TROUBLE;
	}
	ibnd_config_t config = {.flags = IBND_CONFIG_MLX_EPI};
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, &config);
	if (!fabric)
		return TROUBLE;

	int result = strcmp(argv[1], "save") ? compare(fabric, argv[2]) : save(fabric, argv[2]);
	ibnd_destroy_fabric(fabric);
	return result;
}
