/* Scans, saves, loads and destroys, as a monitoring daemon does, and checks that nothing piles up. */

#include <infiniband/ibnetdisc.h>

#include "leaks.h"

static void run_rounds(int count)
{
	ib_portid_t nowhere = {.lid = 40000};
	while (count--) {
		ibnd_fabric_t *scanned = ibnd_discover_fabric(NULL, 0, NULL, NULL);
		CHECK(scanned && ibnd_cache_fabric(scanned, "soak.cache", 0) == 0);
		ibnd_fabric_t *loaded = ibnd_load_fabric("soak.cache", 0);
		CHECK(loaded && ibnd_find_node_guid(loaded, scanned->nodes->guid));

		CHECK(!ibnd_discover_fabric(NULL, 0, &nowhere, NULL));
		CHECK(ibnd_cache_fabric(loaded, "/dev/fd/-1", 0) == -1);
		CHECK(!ibnd_load_fabric("/proc/self/exe", 0));
		ibnd_destroy_fabric(scanned);
		ibnd_destroy_fabric(loaded);
	}
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	check_for_leaks(run_rounds, atoi(argv[1]));
	return 0;
}
