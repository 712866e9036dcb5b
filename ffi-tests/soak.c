/*
 * Scans, saves, loads and destroys, as a monitoring daemon does, and checks that nothing piles up.
 *
 * malloc counts the blocks in its cache as used, so run it with GLIBC_TUNABLES=glibc.malloc.tcache_count=0.
 */

#include <dirent.h>
#include <malloc.h>

#include <infiniband/ibnetdisc.h>

#include "check.h"

#define WARM_UP_ROUNDS 5

/* The heap's top moves in steps of 128 KiB. A page a round would be several times this. */
#define PAGE_SLACK 128

struct usage {
	long heap, pages, descriptors;
};

static struct usage measure(void)
{
	struct usage usage = {0};
	FILE *sizes = fopen("/proc/self/statm", "r");
	CHECK(sizes && fscanf(sizes, "%ld", &usage.pages) == 1 && fclose(sizes) == 0);
	DIR *descriptors = opendir("/proc/self/fd");
	CHECK(descriptors);
	while (readdir(descriptors))
		usage.descriptors++;
	closedir(descriptors);
	usage.heap = mallinfo2().uordblks;
	return usage;
}

static void run_rounds(int count)
{
	ib_portid_t nowhere = {.drpath = {.cnt = 1, .p = {0, 9}}};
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
	int rounds = atoi(argv[1]);
	run_rounds(WARM_UP_ROUNDS);
	struct usage before = measure();
	run_rounds(rounds);
	struct usage after = measure();
	printf("heap %+ld, pages %+ld\n", after.heap - before.heap, after.pages - before.pages);
	CHECK(after.descriptors == before.descriptors);
	CHECK(after.heap <= before.heap);
	CHECK(after.pages <= before.pages + PAGE_SLACK);
	return 0;
}
