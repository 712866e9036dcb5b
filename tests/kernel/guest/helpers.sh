#!/bin/sh
# What the cases share. Each runs in an empty folder, and its processes are killed when it ends.
# shellcheck disable=SC2034 # The cases read these variables.
set -eu

COUNTS=/sys/module/soft_adapter/parameters
# A time-out in milliseconds for the real clock, where a busy host can hold up any answer.
PATIENT=10000
# One that keeps a scan of silent hosts waiting until the case ends it.
ENDLESS=600000
fabric=

fail() {
	echo "    FAILED: $*" >&2
	exit 1
}

# expect WHAT VALUE OPERATOR VALUE
expect() {
	what=$1
	shift
	test "$@" || fail "$what: expected $*"
}

expect_text() {
	grep -q -- "$2" "$1" || fail "$1 lacks \"$2\": $(head -n 5 "$1")"
}

expect_same() {
	expect "the size of $1" -s "$1"
	cmp -s "$1" "$2" || fail "$(wc -l "$1" "$2" | head -n 2 | xargs) differ: $(diff -U 0 "$1" "$2" | head -n 12)"
}

expect_quiet() {
	[ ! -s "$1" ] || fail "$1 has $(wc -l <"$1") lines: $(head -n 5 "$1")"
}

# One of the module's counts: held, most_held or sent.
count() {
	cat "$COUNTS/$1"
}

expect_nothing_held() {
	expect "requests left in the kernel" "$(count held)" -eq 0
}

# Hundredths of a second on the guest's clock.
now() {
	sed 's/\.//; s/ .*//; s/^0*\(.\)/\1/' /proc/uptime
}

# Waits for a command to succeed, for two minutes at most.
await() {
	deadline=$(($(now) + 12000))
	until "$@"; do
		[ "$(now)" -lt $deadline ] || fail "waited in vain for: $*"
		sleep 0.05
	done
}

count_reaches() {
	[ "$(count "$1")" -ge "$2" ]
}

has_port_open() {
	for descriptor in "/proc/$1/fd"/*; do
		[ "$(readlink "$descriptor")" != /dev/infiniband/umad0 ] || return 0
	done
	return 1
}

unplug() {
	[ "$fabric" ] || return 0
	kill "$fabric" || fail "the fabric had ended"
	wait "$fabric" 2>/dev/null || true
	fabric=
}

# plug SHAPE [AILMENT]...: replaces the adapter with one on a fresh fabric.
plug() {
	unplug
	: >plugged
	# No scanner may keep the fabric from answering.
	chrt --fifo 50 kernel_fabric "$@" >plugged &
	fabric=$!
	await test -s plugged
	echo 0 >$COUNTS/sent
	echo 0 >$COUNTS/most_held
}

# run NAME STATUS COMMAND...: writes NAME.out and NAME.err, and sets `seconds`. The command must end with STATUS.
run() {
	name=$1 expected=$2 status=0 start=$(now)
	shift 2
	"$@" >"$name.out" 2>"$name.err" || status=$?
	seconds=$((($(now) - start) / 100))
	[ $status -eq "$expected" ] || fail "$* ended with $status, not $expected: $(head -n 5 "$name.err" "$name.out")"
	expect_nothing_held
}

stock() {
	run stock 0 "$@"
}

ours() {
	run ours 0 with-ours "$@"
}

# A line for each cabled or open port in a cache file, sorted.
ports_in() {
	ibnetdiscover --ports --load-cache "$1" | sort
}

# Scans a sound fabric with stock, so that `expect_whole` has something to compare with.
remember() {
	plug "$@"
	stock ibnetdiscover -t $PATIENT --ports
	sort stock.out >stock.ports
}

expect_whole() {
	ports_in "$1" >"$1.ports"
	expect_same stock.ports "$1.ports"
}

# finish PID STATUS: waits for a process in the background, which must end with STATUS.
finish() {
	status=0
	wait "$1" 2>/dev/null || status=$?
	expect "exit status" $status -eq "$2"
}

tell() {
	echo "    $1: $seconds s, $(count sent) sent, at most $(count most_held) in the kernel"
}

# withstand PROBLEMS SHAPE AILMENT...: stock, our library and ibnd each meet the ailments afresh. All must find
# the same, with just the PROBLEMS that are real. It sets `least_seconds` and `stock_seconds`.
withstand() {
	problems=$1
	shift
	plug "$@"
	stock ibnetdiscover --ports
	tell stock
	stock_seconds=$seconds least_seconds=$seconds
	sort stock.out >stock.ports
	expect "stock's failed requests" "$(wc -l <stock.err)" -eq "$problems"

	plug "$@"
	ours ibnetdiscover --ports
	sort ours.out >ours.ports
	expect_as_stock ours
	expect "lines on stderr" "$(wc -l <ours.err)" -eq "$problems"

	plug "$@"
	run ibnd $((problems > 0)) ibnd scan --cache ibnd.cache
	ports_in ibnd.cache >ibnd.ports
	expect_as_stock ibnd
	with-ours harness load=ibnd.cache problems >ibnd.problems
	expect "ibnd's problems" "$(grep -c ^problem ibnd.problems)" -eq "$problems"
	rm ibnd.cache
}

expect_as_stock() {
	tell "$1"
	least_seconds=$((seconds < least_seconds ? seconds : least_seconds))
	expect_same stock.ports "$1.ports"
	expect "requests in the kernel at once" "$(count most_held)" -le 128
}
