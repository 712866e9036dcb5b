/*
 * Checks that memory and descriptors do not pile up.
 *
 * malloc counts the blocks in its cache as used, so run with GLIBC_TUNABLES=glibc.malloc.tcache_count=0.
 */

#ifndef LEAKS_H
#define LEAKS_H

#include <dirent.h>
#include <malloc.h>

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
	struct mallinfo2 heap = mallinfo2();
	usage.heap = heap.uordblks + heap.hblkhd;
	return usage;
}

static void check_for_leaks(void (*run_rounds)(int count), int rounds)
{
	CHECK(rounds > 0);
	run_rounds(WARM_UP_ROUNDS);
	struct usage before = measure();
	run_rounds(rounds);
	struct usage after = measure();
	printf("heap %+ld, pages %+ld\n", after.heap - before.heap, after.pages - before.pages);
	CHECK(after.descriptors == before.descriptors);
	CHECK(after.heap <= before.heap);
	CHECK(after.pages <= before.pages + PAGE_SLACK);
}

#endif
