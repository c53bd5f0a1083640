#!/usr/bin/env bash
# Plays one snake of today's `best` against SNAKES - 1 of release 0cf933e's, each with MOVE_US microseconds of
# CPU time a move. Other work on the machine therefore favours neither. Needs the whole git history.
#
# Usage: tools/duel/strength.sh RULES SNAKES GAMES SEED MOVE_US [SIZE]
set -euo pipefail
cd "$(dirname "$0")/../.."
release=0cf933e4857dac5a8c21515e2651e2465f9d9a6c
work=target/strength

if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "release $release is not in this checkout's history. In a shallow clone, run: git fetch --unshallow" >&2
    exit 1
fi

# Usage: manifest NAME DEPENDENCY...
manifest() {
    printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n' "$1"
    printf '%s\n' "${@:2}"
}

sources=$(mktemp -d)
trap 'rm -r "$sources"' EXIT
mkdir -p "$sources"/{src,cpu_clock/src,release,today} "$work"
git archive "$release" src/tactics | tar -x -C "$sources/release"
echo 'pub mod tactics;' >"$sources/release/src/lib.rs"
cp -R tactics/src "$sources/today"
cp tools/duel/strength/main.rs "$sources/src"
cp tools/duel/strength/cpu_clock.rs "$sources/cpu_clock/src/lib.rs"

# The clock is the only change to either engine.
find "$sources"/{release,today} -name '*.rs' -exec sed -i.old 's/^use std::time::Instant;/use cpu_clock::Instant;/' {} +
find "$sources" -name '*.old' -delete

# The checkout's lock file picks the versions.
manifest cpu_clock 'cpu-time = "*"' >"$sources/cpu_clock/Cargo.toml"
for engine in release today; do
    manifest "$engine" 'cpu_clock.path = "../cpu_clock"' 'fastrand = "*"' 'thiserror = "*"' \
        'serde = { version = "*", features = ["derive"] }' >"$sources/$engine/Cargo.toml"
done
manifest strength 'cpu_clock.path = "cpu_clock"' 'release.path = "release"' 'today.path = "today"' \
    'fastrand = "*"' '[workspace]' '[profile.release]' 'lto = "thin"' >"$sources/Cargo.toml"

# Cargo goes by file times, so sources that are unchanged stay where they are.
if ! diff -r --exclude=Cargo.lock "$sources" "$work/source" >/dev/null 2>&1; then
    rm -rf "$work/source"
    cp -R "$sources" "$work/source"
    cp Cargo.lock "$work/source"
fi
cargo run --quiet --release --manifest-path "$work/source/Cargo.toml" --target-dir "$work" -- "$@"
