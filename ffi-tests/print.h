/* Prints all that a caller can reach from a fabric, with names in place of addresses. */

#ifndef PRINT_H
#define PRINT_H

#include <infiniband/ibnetdisc.h>

/* Every field but total_mads_used, every list, and the result of every look-up. */
void print_fabric(FILE *out, ibnd_fabric_t *fabric);

/* Just the part that grouping fills. */
void print_grouping(FILE *out, ibnd_fabric_t *fabric);

/* Each prints a space and a name, which is "-" for NULL. */
void print_node_name(ibnd_node_t *node, void *out);
void print_port_name(ibnd_port_t *port, void *out);

/* Prints a space and the hops, such as "0,1,7". */
void print_hops(FILE *out, const ib_portid_t *route);

#endif
