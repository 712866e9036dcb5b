# shellcheck shell=sh
# What the checks share. Each runs from the top of the source tree, and stops at its first failure.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

# check WHAT COMMAND...
check() {
	what=$1
	shift
	"$@" || fail "$what"
	echo "ok: $what"
}

# same WHAT GOT WANTED
same() {
	[ "$2" = "$3" ] || fail "$1: got '$2', not '$3'"
	echo "ok: $1"
}

# has WHAT TEXT PATTERN
has() {
	printf '%s\n' "$2" | grep -qE -- "$3" || fail "$1: no '$3' in: $2"
	echo "ok: $1"
}

# lacks WHAT TEXT PATTERN. An empty text means that the command which gave it failed.
lacks() {
	[ -n "$2" ] || fail "$1: there is nothing to search"
	same "$1" "$(printf '%s\n' "$2" | grep -E -- "$3")" ""
}

# check_size LIBRARY
check_size() {
	strip -o "$work/stripped.so" "$1"
	bytes=$(wc -c <"$work/stripped.so")
	check "the stripped library's $((bytes / 1024)) KiB are under 800" test "$bytes" -lt $((800 * 1024))
}

# unpack ARCHIVE FOLDER
unpack() {
	mkdir -p "$2"
	tar -xf "$1" -C "$2" --strip-components=1
}

# From here on cargo has no registry and no cached crates.
go_offline() {
	export CARGO_NET_OFFLINE=true CARGO_HOME="$work/cargo"
	unset MAKEFLAGS CARGO_TARGET_DIR BUILD
}
