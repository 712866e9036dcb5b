/* Prints a node's name safely. The examples share it. */

#ifndef DESCRIBE_H
#define DESCRIBE_H

#include <inttypes.h>
#include <stdio.h>

#include <infiniband/ibnetdisc.h>

/*
 * Prints the node's GUID and its description in quotes. Each host chooses its own description: it
 * may lack a NUL, and may hold quotes, newlines or terminal escapes.
 */
static inline void describe(const ibnd_node_t *node)
{
	printf("0x%016" PRIx64 " \"", node->guid);
	for (int i = 0; i < IB_SMP_DATA_SIZE && node->nodedesc[i]; i++) {
		unsigned char byte = node->nodedesc[i];
		if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
			printf("\\x%02x", byte);
		else
			putchar(byte);
	}
	putchar('"');
}

static inline void print_cable(const ibnd_port_t *port)
{
	describe(port->node);
	printf(" [%d] -- ", port->portnum);
	describe(port->remoteport->node);
	printf(" [%d]\n", port->remoteport->portnum);
}

/* A walk over all ports meets each cable twice. This holds at one of its ends. */
static inline int is_first_end(const ibnd_port_t *port)
{
	const ibnd_port_t *far = port->remoteport;
	return far && (port->node == far->node ? port->portnum <= far->portnum : port->node->guid < far->node->guid);
}

#endif
