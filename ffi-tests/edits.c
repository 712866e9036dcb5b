/* Writes to the structs, as ibcacheedit and ibnetdiscover do, and then looks up, saves and destroys. */

#include <string.h>

#include <infiniband/ibnetdisc.h>

#include "check.h"

/* What the GUIDs of tests/fabrics/ordinary/basic.net grow by. */
#define SHIFT 0x500000

static ibnd_fabric_t *scan(void)
{
	ibnd_fabric_t *fabric = ibnd_discover_fabric(NULL, 0, NULL, NULL);
	CHECK(fabric);
	return fabric;
}

static ibnd_fabric_t *save_and_load(ibnd_fabric_t *fabric)
{
	CHECK(ibnd_cache_fabric(fabric, "edited.cache", 0) == 0);
	ibnd_destroy_fabric(fabric);
	fabric = ibnd_load_fabric("edited.cache", 0);
	CHECK(fabric);
	return fabric;
}

static void edit_node(ibnd_node_t *node, void *fabric)
{
	CHECK(ibnd_find_node_guid(fabric, node->guid) == node);
	node->guid += SHIFT;
	mad_set_field64(node->info, 0, IB_NODE_GUID_F, node->guid);
	memset(node->nodedesc, 'x', IB_SMP_DATA_SIZE);
	CHECK(!ibnd_find_node_guid(fabric, node->guid - SHIFT));
}

static void edit_port(ibnd_port_t *port, void *unused)
{
	(void)unused;
	port->guid += SHIFT;
	port->base_lid += 100;
}

static void edits_are_saved(void)
{
	ibnd_fabric_t *fabric = scan();
	ibnd_port_t *port = ibnd_find_port_lid(fabric, 32);
	CHECK(port && port->guid == 0x8001);
	ibnd_iter_nodes(fabric, edit_node, fabric);
	ibnd_iter_ports(fabric, edit_port, NULL);
	CHECK(!ibnd_find_port_guid(fabric, 0x8001));
	CHECK(ibnd_find_port_lid(fabric, 32) == port && !ibnd_find_port_lid(fabric, 132));

	fabric = save_and_load(fabric);
	port = ibnd_find_port_guid(fabric, 0x8001 + SHIFT);
	CHECK(port && port == ibnd_find_port_lid(fabric, 132));
	CHECK(port->remoteport->node == ibnd_find_node_guid(fabric, 0x4000 + SHIFT));
	CHECK(mad_get_field64(port->node->info, 0, IB_NODE_GUID_F) == 0x8000 + SHIFT);
	CHECK(port->node->nodedesc[0] == 'x' && port->node->nodedesc[IB_SMP_DATA_SIZE - 1] == 'x');
	CHECK(fabric->from_node->guid == 0x1000 + SHIFT);
	ibnd_destroy_fabric(fabric);
}

static void a_look_up_passes_over_an_edited_port(void)
{
	ibnd_fabric_t *fabric = scan();
	ibnd_port_t *highest = ibnd_find_port_guid(fabric, 0x2000);
	CHECK(highest->portnum == 8);
	highest->guid += SHIFT;
	CHECK(ibnd_find_port_guid(fabric, 0x2000) == highest->node->ports[7]);
	ibnd_destroy_fabric(fabric);
}

static void a_pulled_cable_stays_pulled(void)
{
	ibnd_fabric_t *fabric = scan();
	ibnd_port_t *port = ibnd_find_port_dr(fabric, "0,1,3");
	port->remoteport->remoteport = NULL;
	port->remoteport = NULL;
	CHECK(!ibnd_find_port_dr(fabric, "0,1,3"));
	fabric = save_and_load(fabric);
	CHECK(ibnd_find_port_dr(fabric, "0,1,2") && !ibnd_find_port_dr(fabric, "0,1,3"));
	ibnd_destroy_fabric(fabric);
}

static void a_cleared_fabric_is_still_freed(void)
{
	ibnd_fabric_t *fabric = scan();
	memset(fabric->nodes, 0, sizeof(*fabric->nodes));
	memset(fabric, 0, sizeof(*fabric));
	CHECK(!ibnd_find_node_dr(fabric, "0") && !ibnd_find_port_dr(fabric, "0,1"));
	CHECK(ibnd_cache_fabric(fabric, "edited.cache", 0) == -1 && errno == EINVAL);
	ibnd_destroy_fabric(fabric);
}

int main(void)
{
	edits_are_saved();
	a_look_up_passes_over_an_edited_port();
	a_pulled_cable_stays_pulled();
	a_cleared_fabric_is_still_freed();
	return 0;
}
