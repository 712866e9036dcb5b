#include "print.h"

#include <inttypes.h>

#include "check.h"

void print_node_name(ibnd_node_t *node, void *out)
{
	if (node)
		fprintf(out, " %" PRIx64, node->guid);
	else
		fputs(" -", out);
}

void print_port_name(ibnd_port_t *port, void *out)
{
	print_node_name(port ? port->node : NULL, out);
	if (port)
		fprintf(out, "[%d]", port->portnum);
}

void print_hops(FILE *out, const ib_portid_t *route)
{
	for (int hop = 0; hop <= route->drpath.cnt; hop++)
		fprintf(out, "%c%d", hop ? ',' : ' ', route->drpath.p[hop]);
}

static void print_bytes(FILE *out, const char *name, const void *bytes, size_t count)
{
	fprintf(out, " %s=", name);
	for (const unsigned char *byte = bytes; count--; byte++) {
		putc("0123456789abcdef"[*byte >> 4], out);
		putc("0123456789abcdef"[*byte & 15], out);
	}
}

#define PRINT_ARRAY(out, owner, field) print_bytes(out, #field, (owner)->field, sizeof((owner)->field))

static void print_route(FILE *out, ibnd_fabric_t *fabric, const ib_portid_t *route)
{
	fprintf(out, "  route lid=%d cnt=%d drslid=%d drdlid=%d grh=%d qp=%u qkey=%u sl=%d pkey=%u", route->lid,
		route->drpath.cnt, route->drpath.drslid, route->drpath.drdlid, route->grh_present, route->qp,
		route->qkey, route->sl, route->pkey_idx);
	PRINT_ARRAY(out, route, drpath.p);
	PRINT_ARRAY(out, route, gid);

	char text[4 * IB_SUBNET_PATH_HOPS_MAX] = "0";
	for (int hop = 1, end = 1; hop <= route->drpath.cnt; hop++)
		end += sprintf(text + end, ",%d", route->drpath.p[hop]);
	/* Stock's look-ups crash on a route that leads nowhere, as one from another start may. */
	if (fabric->from_node->path_portid.drpath.cnt == 0 && route->drpath.cnt > 0) {
		print_port_name(ibnd_find_port_dr(fabric, text), out);
		print_node_name(ibnd_find_node_dr(fabric, text), out);
	}
	putc('\n', out);
}

static void print_port(FILE *out, ibnd_fabric_t *fabric, ibnd_port_t *port)
{
	fputs("  port", out);
	print_port_name(port, out);
	if (port) {
		fputs(" ->", out);
		print_port_name(port->remoteport, out);
		fprintf(out, " guid=%" PRIx64 " lid=%d lmc=%d found:", port->guid, port->base_lid, port->lmc);
		print_port_name(ibnd_find_port_guid(fabric, port->guid), out);
		PRINT_ARRAY(out, port, info);
		PRINT_ARRAY(out, port, ext_info);
	}
	putc('\n', out);
}

static void print_node(FILE *out, ibnd_fabric_t *fabric, ibnd_node_t *node)
{
	fprintf(out, "node %" PRIx64 " type=%d numports=%d smalid=%d smalmc=%d smaenhsp0=%d xsigo=%d%d%d found:",
		node->guid, node->type, node->numports, node->smalid, node->smalmc, node->smaenhsp0,
		ibnd_is_xsigo_guid(node->guid), ibnd_is_xsigo_hca(node->guid), ibnd_is_xsigo_tca(node->guid));
	print_node_name(ibnd_find_node_guid(fabric, node->guid), out);
	print_node_name(ibnd_find_node_guid(fabric, ~node->guid), out);
	print_port_name(ibnd_find_port_guid(fabric, ~node->guid), out);
	PRINT_ARRAY(out, node, info);
	PRINT_ARRAY(out, node, switchinfo);
	PRINT_ARRAY(out, node, nodedesc);
	putc('\n', out);
	print_route(out, fabric, &node->path_portid);
	for (int number = 0; number <= node->numports; number++)
		print_port(out, fabric, node->ports[number]);
}

static void print_lists(FILE *out, ibnd_fabric_t *fabric)
{
	ibnd_node_t *heads[] = {NULL, fabric->ch_adapters, fabric->switches, fabric->routers, NULL};
	for (size_t type = 0; type < COUNT(heads); type++) {
		fprintf(out, "type %zu:", type);
		for (ibnd_node_t *node = heads[type]; node; node = node->type_next)
			print_node_name(node, out);
		fputs("\niterated:", out);
		ibnd_iter_nodes_type(fabric, print_node_name, type, out);
		putc('\n', out);
	}
	for (int bucket = 0; bucket < HTSZ; bucket++) {
		fprintf(out, "bucket %d:", bucket);
		for (ibnd_node_t *node = fabric->nodestbl[bucket]; node; node = node->htnext)
			print_node_name(node, out);
		for (ibnd_port_t *port = fabric->portstbl[bucket]; port; port = port->htnext)
			print_port_name(port, out);
		putc('\n', out);
	}
	fputs("nodes:", out);
	ibnd_iter_nodes(fabric, print_node_name, out);
	fputs("\nports:", out);
	ibnd_iter_ports(fabric, print_port_name, out);
	putc('\n', out);
}

static void print_lid_owners(FILE *out, ibnd_fabric_t *fabric)
{
	for (unsigned lid = 0; lid <= UINT16_MAX; lid++) {
		ibnd_port_t *owner = ibnd_find_port_lid(fabric, lid);
		if (!owner)
			continue;
		fprintf(out, "lid %u:", lid);
		print_port_name(owner, out);
		putc('\n', out);
	}
}

static int position_of(ibnd_fabric_t *fabric, ibnd_chassis_t *wanted)
{
	int position = 0;
	for (ibnd_chassis_t *chassis = fabric->chassis; chassis; chassis = chassis->next, position++)
		if (chassis == wanted)
			return position;
	CHECK(!wanted);
	return -1;
}

static void print_placement(FILE *out, ibnd_fabric_t *fabric, ibnd_node_t *node)
{
	char whole[64], cut[8];
	const char *model = ibnd_get_chassis_type(node);
	const char *place = ibnd_get_chassis_slot_str(node, whole, sizeof(whole));
	const char *short_place = ibnd_get_chassis_slot_str(node, cut, sizeof(cut));

	fprintf(out, "placement %" PRIx64 " chassis=%d found=%d type=%d slot=%d slotnum=%d chip=%d (%s|%s|%s)", node->guid,
		position_of(fabric, node->chassis), node->ch_found, node->ch_type, node->ch_slot, node->ch_slotnum,
		node->ch_anafanum, model ? model : "-", place ? place : "-", short_place ? short_place : "-");
	print_node_name(node->next_chassis_node, out);
	PRINT_ARRAY(out, node, ch_type_str);
	for (int number = 0; number <= node->numports; number++)
		if (node->ports[number] && node->ports[number]->ext_portnum)
			fprintf(out, " %d=%d", number, node->ports[number]->ext_portnum);
	putc('\n', out);
}

static void print_boards(FILE *out, char role, ibnd_node_t **boards, size_t count)
{
	for (size_t index = 0; index < count; index++)
		if (boards[index])
			fprintf(out, " %c%zu=%" PRIx64, role, index, boards[index]->guid);
}

void print_grouping(FILE *out, ibnd_fabric_t *fabric)
{
	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		print_placement(out, fabric, node);
	for (ibnd_chassis_t *chassis = fabric->chassis; chassis; chassis = chassis->next) {
		fprintf(out, "chassis %" PRIx64 " number=%d count=%d found=%" PRIx64, chassis->chassisguid,
			chassis->chassisnum, chassis->nodecount, ibnd_get_chassis_guid(fabric, chassis->chassisnum));
		print_node_name(chassis->nodes, out);
		print_boards(out, 'S', chassis->spinenode, COUNT(chassis->spinenode));
		print_boards(out, 'L', chassis->linenode, COUNT(chassis->linenode));
		putc('\n', out);
	}
	fprintf(out, "last chassis: %" PRIx64 "\n", ibnd_get_chassis_guid(fabric, UINT8_MAX));
}

void print_fabric(FILE *out, ibnd_fabric_t *fabric)
{
	fputs("start", out);
	print_node_name(fabric->from_node, out);
	fprintf(out, " from_portnum=%d maxhops=%u\n", fabric->from_portnum, fabric->maxhops_discovered);
	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		print_node(out, fabric, node);
	print_lists(out, fabric);
	print_lid_owners(out, fabric);
	print_grouping(out, fabric);
}
