/* The values of the IBNETDISC_1.1 functions, which rdma-core 44 lacks. */

#include <limits.h>
#include <string.h>

#include <infiniband/ibnetdisc.h>

#include "check.h"

enum { ACTIVE = 324, SUPPORTED, ENABLED, ACTIVE_2 = 666, SUPPORTED_2, ENABLED_2 };
enum { HAS_SPEEDS = 1, HAS_MASK_2 = 2, HAS_SPEEDS_2 = 4, HAS_ALL = 7 };

struct speeds {
	int active, supported, enabled;
};

static const struct {
	int capabilities;
	struct speeds first, second, expected;
} ports[] = {
	{0, {4, 7, 6}, {1, 3, 2}, {0, 0, 0}},
	{HAS_MASK_2 | HAS_SPEEDS_2, {4, 7, 6}, {1, 3, 2}, {0, 0, 0}},
	{HAS_SPEEDS, {4, 7, 6}, {1, 3, 2}, {4, 7, 6}},
	{HAS_SPEEDS | HAS_MASK_2, {4, 7, 6}, {1, 3, 2}, {4, 7, 6}},
	{HAS_SPEEDS | HAS_SPEEDS_2, {4, 7, 6}, {1, 3, 2}, {4, 7, 6}},
	{HAS_ALL, {4, 7, 6}, {1, 3, 2}, {32, 96 | 7, 64 | 6}},
	{HAS_ALL, {8, 15, 31}, {0, 0, 7}, {8, 15, 224 | 31}},
	{HAS_ALL, {2, 2, 30}, {0, 0, 0}, {2, 2, 0}},
	{HAS_ALL, {2, 2, 30}, {0, 1, 1}, {2, 34, 32}},
};

static void check_getters(void)
{
	for (size_t i = 0; i < COUNT(ports); i++) {
		struct speeds first = ports[i].first, second = ports[i].second, expected = ports[i].expected;
		uint8_t able[IB_SMP_DATA_SIZE] = {0}, info[IB_SMP_DATA_SIZE] = {0};
		able[22] = (ports[i].capabilities & (HAS_SPEEDS | HAS_MASK_2)) << 6;
		able[60] = (ports[i].capabilities & HAS_SPEEDS_2) << 1;
		info[56] = second.active << 5 | second.supported << 3 | second.enabled;
		info[62] = first.active << 4 | first.supported;
		info[63] = first.enabled;
		CHECK(ibnd_get_agg_linkspeedext(able, info) == expected.active);
		CHECK(ibnd_get_agg_linkspeedextsup(able, info) == expected.supported);
		CHECK(ibnd_get_agg_linkspeedexten(able, info) == expected.enabled);
		CHECK(ibnd_get_agg_linkspeedext_field(able, info, (int)ACTIVE, (int)ACTIVE_2) == expected.active);
		CHECK(ibnd_get_agg_linkspeedext_field(able, info, (int)SUPPORTED, (int)SUPPORTED_2) == expected.supported);
		CHECK(ibnd_get_agg_linkspeedext_field(able, info, (int)ENABLED, (int)ENABLED_2) == expected.enabled);
	}
}

static const struct {
	int speed;
	const char *alone, *as_mask;
} names[] = {
	{0, "No Extended Speed", "0"},
	{1, "14.0625 Gbps", "14.0625 Gbps"},
	{2, "25.78125 Gbps", "25.78125 Gbps"},
	{4, "53.125 Gbps", "53.125 Gbps"},
	{8, "106.25 Gbps", "106.25 Gbps"},
	{16, "undefined (16)", ""},
	{32, "212.5 Gbps", "212.5 Gbps"},
	{3, "undefined (3)", "14.0625 Gbps or 25.78125 Gbps"},
	{56, "undefined (56)", "106.25 Gbps or 212.5 Gbps"},
	{64, "undefined (64)", "undefined (64)"},
	{132, "undefined (132)", "53.125 Gbps or undefined (132)"},
	{INT_MIN, "undefined (-2147483648)", "undefined (-2147483648)"},
};

static void check_dump(char *(*dump)(char *, int, int), int speed, const char *name)
{
	char actual[64], expected[sizeof(actual)];
	for (int size = -1; size <= (int)sizeof(actual); size++) {
		memset(actual, '#', sizeof(actual));
		memset(expected, '#', sizeof(expected));
		snprintf(expected, size < 0 ? 0 : size, "%s", name);
		CHECK(dump(actual, size, speed) == actual && !memcmp(actual, expected, sizeof(actual)));
	}
}

int main(void)
{
	check_getters();
	for (size_t i = 0; i < COUNT(names); i++) {
		check_dump(ibnd_dump_agg_linkspeedext, names[i].speed, names[i].alone);
		check_dump(ibnd_dump_agg_linkspeedext_bits, names[i].speed, names[i].as_mask);
		check_dump(ibnd_dump_agg_linkspeedexten, names[i].speed, names[i].as_mask);
		check_dump(ibnd_dump_agg_linkspeedextsup, names[i].speed, names[i].as_mask);
	}
	return 0;
}
