/*
 * The part of libibumad that chooses a port, for LD_PRELOAD. Every port refuses to open, with EACCES.
 *
 * MOCK_PORTS lists ports as "DEVICE NUMBER LINK_LAYER STATE PHYSICAL_STATE"; libibumad's own choice is
 * the first that fits. MOCK_SMI lists "DEVICE SMI_DEVICE SMI_PORT", where "-" is an empty name.
 * Built with WITHOUT_SMI_DEVICES, it is an older libibumad.
 */

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad.h>

static bool read_port(const char **list, umad_port_t *port)
{
	int length = 0;
	*port = (umad_port_t){0};
	sscanf(*list, "%19s %d %19s %u %u%n", port->ca_name, &port->portnum, port->link_layer, &port->state,
	       &port->phys_state, &length);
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

int umad_open_port(const char *device, int number)
{
	printf("open %s %d\n", device, number);
	errno = EACCES;
	return -EIO;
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
		if (!strcmp(pair->smi_name, "-"))
			pair->smi_name[0] = '\0';
		if (!device || !strcmp(device, pair->gsi_name))
			return 0;
	}
	return -1;
}
#endif
