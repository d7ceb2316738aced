#!/bin/sh
# Checks that nvcc accepts the CUDA kernels here. Buffers become pointers, and the launches a function.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
for pattern in "$(dirname "$0")"/*.pattern; do
  grep -q __aicore__ "$pattern" && continue
  awk '
    /^buffer / && !open { print "void launch() {"; open = 1 }
    /^buffer / { sub(/^buffer/, "static"); sub(/\] *(hint|=).*/, "];") }
    { print }
    END { print "}" }' "$pattern" >"$scratch/kernel.cu"
  nvcc -std=c++17 -arch=sm_90 -cubin -o "$scratch/kernel.cubin" "$scratch/kernel.cu"
  echo "accepted $(basename "$pattern")"
done
