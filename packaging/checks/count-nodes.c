/* Prints the number of nodes in a complete cache file. */

#include <infiniband/ibnetdisc_ext.h>

int main(int argc, char **argv)
{
	ibnd_fabric_t *fabric = ibnd_load_fabric(argc == 2 ? argv[1] : NULL, 0);
	int count = 0;

	if (ibnd_fabric_completeness(fabric) != IBND_FABRIC_COMPLETE)
		return 1;
	for (ibnd_node_t *node = fabric->nodes; node; node = node->next)
		count++;
	printf("%d\n", count);
	ibnd_destroy_fabric(fabric);
	return 0;
}
