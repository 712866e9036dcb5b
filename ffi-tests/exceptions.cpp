// Throws through each iterator, twice to show that nothing stays locked. The fabric must have a problem.

#include <infiniband/ibnetdisc_ext.h>

#include "check.h"

namespace {

struct Stop {
	const void *entry;
};

template <typename Entry> void stop(Entry *entry, void *)
{
	throw Stop{entry};
}

template <typename Walk> bool is_stopped(Walk walk)
{
	try {
		walk();
	} catch (const Stop &stop) {
		return stop.entry != nullptr;
	}
	return false;
}

}

int main()
{
	ibnd_fabric_t *fabric = ibnd_discover_fabric(nullptr, 0, nullptr, nullptr);
	CHECK(fabric);
	for (int round = 0; round < 2; round++) {
		CHECK(is_stopped([=] { ibnd_iter_nodes(fabric, stop, nullptr); }));
		CHECK(is_stopped([=] { ibnd_iter_nodes_type(fabric, stop, IB_NODE_SWITCH, nullptr); }));
		CHECK(is_stopped([=] { ibnd_iter_ports(fabric, stop, nullptr); }));
		CHECK(is_stopped([=] { ibnd_iter_problems(fabric, stop, nullptr); }));
	}
	ibnd_destroy_fabric(fabric);
}
