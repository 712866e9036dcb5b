// Prints the number of nodes in a cache file. The count leaves as an exception, which shows that
// the installed library can still be unwound through.

#include <infiniband/ibnetdisc.h>
#include <iostream>

static void count_node(ibnd_node_t *node, void *user_data)
{
	int count = ++*static_cast<int *>(user_data);
	if (!node->next)
		throw count;
}

int main(int argc, char **argv)
{
	ibnd_fabric_t *fabric = ibnd_load_fabric(argc == 2 ? argv[1] : nullptr, 0);
	try {
		int count = 0;
		ibnd_iter_nodes(fabric, count_node, &count);
	} catch (int count) {
		std::cout << count << '\n';
	}
	ibnd_destroy_fabric(fabric);
}
