#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh matrix_market|npy [LIBFUZZER_OPTION...]
# Fuzzes a reader for two minutes under the address and undefined-behaviour sanitizers. It needs
# Clang with libFuzzer, and no Kokkos. The corpus and any failing input stay in build/fuzz.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
target=${1:-}
work=$root/build/fuzz/$target

seed_matrix_market() {
  local n=0 text
  for text in \
    'matrix coordinate real general\n% note\n3 4 4\n1 1 1.5D+2\n3 4 -.5e-3\n3 2 +1.0+100\n1 1 2' \
    'matrix coordinate integer symmetric\r\n3 3 3\r\n1 1 4\r\n2 1 -1\r\n2 3 7\r\n' \
    'matrix coordinate pattern hermitian\n2 2 2\n2 1\n2 2\n' \
    'matrix coordinate real skew-symmetric\n2 2 1\n2 1 3\n' \
    'matrix array real general\n2 2\n1\n0\n3\n4\n' \
    'matrix array double symmetric\n2 2\n1\n2\n3\n' \
    'matrix array real skew-symmetric\n3 3\n1\n2\n3\n' \
    'vector coordinate real general\n3 1\n2 1e308\n'; do
    n=$((n + 1))
    printf '%%%%MatrixMarket %b' "$text" >"corpus/$n"
    gzip --keep --force "corpus/$n"
  done
}

seed_npy() {
  local n=0 fields
  for fields in "'<f8', 'fortran_order': False, 'shape': (3,)" \
    "'>i2', 'fortran_order': True, 'shape': (2, 3L, 2)" \
    "'<f2', 'fortran_order': True, 'shape': (12, 1)" \
    "'|b1', 'fortran_order': False, 'shape': (4, 6)"; do
    n=$((n + 1))
    printf '\x93NUMPY\x01\x00\x46\x00%-69s\n%024d' "{'descr': $fields, }" 7 >"corpus/$n"
  done
}

case $target in
  matrix_market) sources=(entry_stream host_threads matrix_market matrix_market_syntax text_file triplets) ;;
  npy) sources=(array npy) ;;
  *) echo "usage: $0 matrix_market|npy [LIBFUZZER_OPTION...]" >&2 && exit 2 ;;
esac
shift
sources=("${sources[@]/#/$root/src/terrace/io/}")

mkdir -p "$work/corpus"
cd "$work"
clang++ -std=c++17 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -I"$root/src" "$here/$target.cpp" "$here/small_memory.cpp" \
  "${sources[@]/%/.cpp}" -lz -o fuzzer
"seed_$target"
exec ./fuzzer corpus -max_total_time=120 -len_control=0 -max_len=12000 -malloc_limit_mb=16 -timeout=10 "$@"
