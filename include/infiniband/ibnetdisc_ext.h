/* SPDX-License-Identifier: MIT OR Apache-2.0 */

/* What this libibnetdisc adds to rdma-core's: whether a scan is whole, and what it missed. */

#ifndef _IBNETDISC_EXT_H_
#define _IBNETDISC_EXT_H_

/* Written by cbindgen from src/ffi. */

#include <infiniband/ibnetdisc.h>

/**
 * What went wrong. Later versions may add kinds.
 */
enum ibnd_problem_kind {
  /**
   * A request went unanswered on every route that was tried.
   */
  IBND_PROBLEM_NO_ANSWER = 1,
  /**
   * A node refused a request, or stayed busy.
   */
  IBND_PROBLEM_BAD_STATUS = 2,
  /**
   * An answer made no sense.
   */
  IBND_PROBLEM_MALFORMED_ANSWER = 3,
  /**
   * A port lies beyond the 63 hops that a route can hold.
   */
  IBND_PROBLEM_ROUTE_TOO_LONG = 4,
  /**
   * Two devices have one node GUID, or a cable moved during the scan.
   */
  IBND_PROBLEM_DUPLICATE_NODE_GUID = 5,
  /**
   * Two ports have one port GUID. This leaves a fabric complete.
   */
  IBND_PROBLEM_DUPLICATE_PORT_GUID = 6,
  /**
   * Two ports have one LID. This leaves a fabric complete.
   */
  IBND_PROBLEM_DUPLICATE_LID = 7,
  /**
   * A cache file's records don't fit together.
   */
  IBND_PROBLEM_INCOMPLETE_CACHE_RECORD = 8,
  /**
   * The route to a switch came to lead somewhere else during the scan.
   */
  IBND_PROBLEM_FABRIC_CHANGED = 9,
  /**
   * The link of the port that scanned is down, so only the local node was seen.
   */
  IBND_PROBLEM_LOCAL_LINK_DOWN = 10,
  /**
   * In a cache file that lists no problems, a switch port is up, but what it leads to is missing.
   */
  IBND_PROBLEM_LOOSE_END = 11,
};

/**
 * Whether a fabric holds all that was asked for.
 */
enum ibnd_completeness {
  /**
   * It came from a stock cache file, which does not say, and shows no gap.
   */
  IBND_FABRIC_UNKNOWN = 0,
  /**
   * Every request was answered, and the answers agree.
   */
  IBND_FABRIC_COMPLETE = 1,
  /**
   * Something is missing; `ibnd_iter_problems` says what.
   */
  IBND_FABRIC_PARTIAL = 2,
};

/**
 * One thing that a scan missed or found wrong. Later versions may add fields at the end.
 */
struct ibnd_problem {
  /**
   * What happened.
   */
  enum ibnd_problem_kind kind;
  /**
   * The route on which it happened, or NULL.
   */
  const ib_portid_t *route;
  /**
   * The node nearest to it, or NULL.
   */
  ibnd_node_t *node;
  /**
   * The port of that node, or -1.
   */
  int portnum;
  /**
   * The attribute that was asked for, or 0.
   */
  uint16_t attribute;
  /**
   * The status in the answer, 110 when none came, or 0.
   */
  uint16_t status;
  /**
   * A sentence for people.
   */
  const char *message;
};

typedef struct ibnd_problem ibnd_problem_t;

/**
 * Called for each problem. The problem, its route and its message last only until it returns.
 */
typedef void (*ibnd_iter_problem_func_t)(const ibnd_problem_t *problem, void *user_data);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Calls `func`, unless it is NULL, for each of the fabric's problems. Returns their number.
 */
int ibnd_iter_problems(ibnd_fabric_t *fabric, ibnd_iter_problem_func_t func, void *user_data);

/**
 * Whether the fabric is complete or partial. A NULL fabric is unknown.
 */
enum ibnd_completeness ibnd_fabric_completeness(ibnd_fabric_t *fabric);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* _IBNETDISC_EXT_H_ */
