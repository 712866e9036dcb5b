/*
 * The part of libibumad that chooses and opens a port, for LD_PRELOAD. It prints the calls that matter.
 *
 * MOCK_PORTS lists ports as "DEVICE NUMBER LINK_LAYER STATE PHYSICAL_STATE"; libibumad's own choice is
 * the first that fits. The link layer "Disabled" is InfiniBand with IsSMdisabled set.
 * MOCK_SMI lists "GSI_DEVICE SMI_DEVICE SMI_PORT", where "-" is an empty name.
 * Built with WITHOUT_SMI_DEVICES, it is an older libibumad.
 *
 * Every port refuses to open, with EACCES, unless MOCK_ECHO is set. Then a port is a pipe, from which
 * the real libibumad reads back what was sent.
 */

#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/umad.h>

static bool read_port(const char **list, umad_port_t *port)
{
	int length = 0;
	*port = (umad_port_t){0};
	sscanf(*list, "%19s %d %19s %u %u%n", port->ca_name, &port->portnum, port->link_layer, &port->state,
	       &port->phys_state, &length);
	if (!strcmp(port->link_layer, "Disabled")) {
		strcpy(port->link_layer, "InfiniBand");
		port->capmask = htobe32(0x400);
	}
	*list += length;
	return length > 0;
}

int umad_init(void)
{
	return 0;
}

int umad_get_port(const char *device, int number, umad_port_t *port)
{
	int status = -ENODEV;
	for (const char *list = getenv("MOCK_PORTS"); read_port(&list, port);) {
		if (device && strcmp(device, port->ca_name))
			continue;
		if (!number || number == port->portnum)
			return 0;
		status = -EIO;
	}
	return status;
}

int umad_release_port(umad_port_t *port)
{
	(void)port;
	return 0;
}

int umad_get_cas_names(char names[][UMAD_CA_NAME_LEN], int most)
{
	umad_port_t port;
	int count = 0;
	for (const char *list = getenv("MOCK_PORTS"); count < most && read_port(&list, &port);)
		if (!count || strcmp(names[count - 1], port.ca_name))
			strcpy(names[count++], port.ca_name);
	return count;
}

/* The open ports, by the descriptor of the end that is read. */
static struct {
	char device[UMAD_CA_NAME_LEN];
	int far_end;
} ports[1024];

int umad_open_port(const char *device, int number)
{
	int ends[2];
	printf("open %s %d\n", device, number);
	if (!getenv("MOCK_ECHO") || pipe(ends)) {
		errno = EACCES;
		return -EIO;
	}
	strcpy(ports[ends[0]].device, device);
	ports[ends[0]].far_end = ends[1];
	return ends[0];
}

int umad_close_port(int port)
{
	printf("close %s\n", ports[port].device);
	return close(ports[port].far_end) | close(port);
}

/* An agent's number is its class. */
int umad_register(int port, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)])
{
	(void)version, (void)rmpp, (void)methods;
	printf("register %s %#x\n", ports[port].device, class);
	return class;
}

int umad_unregister(int port, int agent)
{
	(void)port, (void)agent;
	return 0;
}

int umad_send(int port, int agent, void *umad, int length, int timeout_ms, int retries)
{
	const ib_mad_addr_t *to = umad_get_mad_addr(umad);
	printf("send %s %#x lid=%u qp=%u qkey=%#x sl=%u %dms+%d\n", ports[port].device, agent, be16toh(to->lid),
	       be32toh(to->qpn), be32toh(to->qkey), to->sl, timeout_ms, retries);
	return write(ports[port].far_end, umad, umad_size() + length) < 0 ? -EIO : 0;
}

#ifdef WITHOUT_SMI_DEVICES
/* At address 0 it reads as absent to dlsym, and hides that of a newer libibumad on this machine. */
__asm__(".globl umad_get_smi_gsi_pair_by_ca_name\n.set umad_get_smi_gsi_pair_by_ca_name, 0");
#else
/* struct umad_ca_pair, under names that don't clash with a newer header's. */
struct device_pair {
	char smi_name[UMAD_CA_NAME_LEN];
	uint32_t smi_port;
	char gsi_name[UMAD_CA_NAME_LEN];
	uint32_t gsi_port;
};
int find_pair(const char *, uint8_t, struct device_pair *, unsigned) __asm__("umad_get_smi_gsi_pair_by_ca_name");

int find_pair(const char *device, uint8_t number, struct device_pair *pair, unsigned needs_smi)
{
	int length;
	printf("pair %s %d %u\n", device ? device : "-", number, needs_smi);
	for (const char *list = getenv("MOCK_SMI");
	     sscanf(list, "%19s %19s %u%n", pair->gsi_name, pair->smi_name, &pair->smi_port, &length) == 3;
	     list += length) {
		pair->gsi_port = 1;
		if (!strcmp(pair->smi_name, "-"))
			pair->smi_name[0] = '\0';
		if (!device || !strcmp(device, pair->gsi_name) || !strcmp(device, pair->smi_name))
			return 0;
	}
	return -1;
}
#endif
