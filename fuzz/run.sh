#!/bin/sh
# Fuzzes one target (parse, check, run or ptx) for some seconds, starting from the project's own patterns. Needs cargo-fuzz.
set -eu
cd "$(dirname "$0")/.."
# Committed under its usual name, this would make `cargo install --git` ask which package is meant.
cp fuzz/manifest.toml fuzz/Cargo.toml
corpus="fuzz/corpus/$1"
mkdir -p "$corpus"
cp examples/*.pattern "$corpus"
cp tests/kernels/*.pattern "$corpus"
cat tests/lang/*.txt tests/lang/ptx/*.txt | awk -v to="$corpus/case" '
  /^--- / { close(file); file = to (++count); next }
  file && !/^( *\^|HEAD)/ { print > file }'
grep -rhoE '[A-Za-z_][A-Za-z0-9_]+' src/lang/prelude src/ptx/opcode.rs tests/lang/*.txt | sort -u | sed 's/.*/"&"/' >fuzz/corpus/words
cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$1" -- \
  -dict=fuzz/corpus/words -max_total_time="${2:-600}" -timeout=10 -rss_limit_mb=1024 -max_len=4096
