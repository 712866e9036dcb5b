/* Passes NULL for every pointer of every export. usage: nulls FILE */

#include <string.h>
#include <unistd.h>

#include <infiniband/ibnetdisc_ext.h>

#include "check.h"

#define CHECK_REFUSED(condition) CHECK((errno = 0, (condition)) && errno == EINVAL)

static int visits;

#define CHECK_VISITS(call) CHECK((visits = 0, (call), visits > 0))

static void any_node(ibnd_node_t *node, void *data)
{
	CHECK(node && !data);
	visits++;
}

static void any_port(ibnd_port_t *port, void *data)
{
	CHECK(port && !data);
	visits++;
}

static void no_node(ibnd_node_t *node, void *data)
{
	(void)node, (void)data;
	CHECK(!"a node was visited");
}

static void no_port(ibnd_port_t *port, void *data)
{
	(void)port, (void)data;
	CHECK(!"a port was visited");
}

static void no_problem(const ibnd_problem_t *problem, void *data)
{
	(void)problem, (void)data;
	CHECK(!"a problem was visited");
}

static void without_a_fabric(const char *file)
{
	char text[] = "untouched";
	CHECK_REFUSED(!ibnd_load_fabric(NULL, 0));
	CHECK_REFUSED(ibnd_cache_fabric(NULL, file, 0) == -1);
	CHECK_REFUSED(ibnd_cache_fabric(NULL, NULL, 0) == -1);
	ibnd_destroy_fabric(NULL);
	CHECK(!ibnd_find_node_guid(NULL, 1) && !ibnd_find_port_guid(NULL, 1) && !ibnd_find_port_lid(NULL, 1));
	CHECK(!ibnd_find_node_dr(NULL, "0") && !ibnd_find_node_dr(NULL, NULL));
	CHECK(!ibnd_find_port_dr(NULL, "0,1") && !ibnd_find_port_dr(NULL, NULL));
	ibnd_iter_nodes(NULL, no_node, NULL);
	ibnd_iter_nodes_type(NULL, no_node, IB_NODE_CA, NULL);
	ibnd_iter_ports(NULL, no_port, NULL);
	CHECK(ibnd_iter_problems(NULL, no_problem, NULL) == 0);
	CHECK(ibnd_fabric_completeness(NULL) == IBND_FABRIC_UNKNOWN);
	CHECK(ibnd_get_chassis_guid(NULL, 1) == 0);
	CHECK(!ibnd_get_chassis_type(NULL));
	CHECK(!ibnd_get_chassis_slot_str(NULL, text, sizeof(text)) && !strcmp(text, "untouched"));
}

static void with_a_fabric(ibnd_fabric_t *fabric)
{
	char text[] = "untouched";
	CHECK_REFUSED(ibnd_cache_fabric(fabric, NULL, 0) == -1);
	CHECK(!ibnd_find_node_dr(fabric, NULL) && !ibnd_find_port_dr(fabric, NULL));
	ibnd_iter_nodes(fabric, NULL, NULL);
	CHECK_VISITS(ibnd_iter_nodes(fabric, any_node, NULL));
	ibnd_iter_nodes_type(fabric, NULL, IB_NODE_CA, NULL);
	CHECK_VISITS(ibnd_iter_nodes_type(fabric, any_node, IB_NODE_CA, NULL));
	ibnd_iter_nodes_type(fabric, no_node, -1, NULL);
	ibnd_iter_nodes_type(fabric, no_node, 256 + IB_NODE_CA, NULL);
	ibnd_iter_ports(fabric, NULL, NULL);
	CHECK_VISITS(ibnd_iter_ports(fabric, any_port, NULL));
	CHECK(ibnd_iter_problems(fabric, NULL, NULL) == 0);

	ibnd_node_t *board = fabric->switches;
	CHECK(ibnd_get_chassis_type(board));
	CHECK(!ibnd_get_chassis_slot_str(board, NULL, sizeof(text)));
	CHECK(ibnd_get_chassis_slot_str(board, text, 0) == text && !strcmp(text, "untouched"));
}

static void link_speeds(void)
{
	int (*const getters[])(void *, void *) = {ibnd_get_agg_linkspeedext, ibnd_get_agg_linkspeedexten,
						  ibnd_get_agg_linkspeedextsup};
	char *(*const dumpers[])(char *, int, int) = {ibnd_dump_agg_linkspeedext, ibnd_dump_agg_linkspeedext_bits,
						      ibnd_dump_agg_linkspeedexten, ibnd_dump_agg_linkspeedextsup};
	uint8_t info[IB_SMP_DATA_SIZE];
	memset(info, 0xff, sizeof(info));
	for (size_t i = 0; i < COUNT(getters); i++)
		CHECK(getters[i](info, info) && !getters[i](NULL, info) && !getters[i](info, NULL));
	CHECK(!ibnd_get_agg_linkspeedext_field(NULL, info, 324, 666));
	CHECK(!ibnd_get_agg_linkspeedext_field(info, NULL, 324, 666));
	for (size_t i = 0; i < COUNT(dumpers); i++)
		CHECK(!dumpers[i](NULL, 64, 1));
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	errno = EDOM;
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	CHECK(fabric && errno == 0);
	without_a_fabric(argv[1]);
	with_a_fabric(fabric);
	link_speeds();
	CHECK(access(argv[1], F_OK) == -1);
	ibnd_destroy_fabric(fabric);
	return 0;
}
