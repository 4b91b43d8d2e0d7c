#!/usr/bin/env bash
# Links MLIR's and LLVM's static archives into DIR/libkiln-mlir.so, which needs only glibc, libgcc,
# zlib and zstd. It exports just the functions that the Java enums name, so the linker drops the rest.
# libstdc++ goes in too, since a node's own may be older than LLVM needs.
set -euo pipefail

declare -r out=$(realpath --canonicalize-missing "${1:?usage: link.sh DIR}")
declare -r here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
declare -r llvm=${KILN_LLVM_HOME:-/usr/lib/llvm-22}
declare -r library=$out/libkiln-mlir.so
declare -r dialect=$here/../../../../../proto/catalog/src/main/tablegen
declare -a functions
mapfile -t functions < <(sed -nE 's/^    ((mlir|kiln|LLVM)[A-Za-z0-9]+)[,;]$/\1/p' \
    "$here"/../java/dev/kiln/mlir/internal/{MlirC,LlvmC}.java)

declare -r stamp=$({
    echo "${functions[@]}"
    cat "$here"/*.cpp "$here/link.sh" "$dialect"/*.td
    stat -c '%n %s %Y' "$llvm/lib/libMLIRIR.a" "$llvm/lib/libLLVMCore.a"
} | sha256sum)
[[ -f $library && -f $out/stamp && $(<"$out/stamp") == "$stamp" ]] && exit

echo "Linking $library"
mkdir -p "$out"
printf '{ global: %s local: *; };\n' "$(printf '%s; ' "${functions[@]}")" >"$out/exports"
# Some of MLIR's passes start every back end that LLVM has. Empty starters keep out all but the two that Kiln uses.
for target in $("$llvm/bin/llvm-config" --targets-built); do
    [[ $target == @(X86|NVPTX) ]] ||
        printf "extern \"C\" void LLVMInitialize$target%s() {}\n" Target TargetInfo TargetMC AsmParser AsmPrinter
done >"$out/no_back_ends.cpp"
for part in {dialect,enum,op}-{decls,defs}; do
    [[ $part == enum-* ]] && file=KilnEnums.td || file=KilnOps.td
    "$llvm/bin/mlir-tblgen" "-gen-$part" -dialect=kiln -I "$llvm/include" -I "$dialect" "$dialect/$file" -o "$out/$part.inc"
done
rm -f "$out"/*.o
printf '%s\0' "$here"/*.cpp "$out/no_back_ends.cpp" | (cd "$out" && xargs -0 -n 1 -P "$(nproc)" \
    g++ -c -std=c++17 -O1 -DNDEBUG -fPIC -fno-exceptions -ffunction-sections -w -isystem "$llvm/include" -I .)
g++ -shared -s -o "$library.new" "$out"/*.o -B "$llvm/bin" -fuse-ld=lld "${functions[@]/#/-u}" \
    -Wl,--version-script="$out/exports" -Wl,--gc-sections -Wl,-z,defs -static-libstdc++ \
    "$llvm"/lib/lib{MLIR,LLVM,Polly}*.a -l:libz.so.1 -l:libzstd.so.1
mv "$library.new" "$library"
echo "$stamp" >"$out/stamp"
