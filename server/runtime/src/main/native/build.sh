#!/usr/bin/env bash
# Compiles the watcher into one relocatable object, which an executor links as it does a program's code. The object holds what
# it uses of libstdc++, and needs only glibc.
set -euo pipefail

declare -r object=${1:?usage: build.sh OBJECT}
declare -r here=$(dirname "${BASH_SOURCE[0]}")

[[ -f $object && -z $(find "$here" -newer "$object") ]] && exit

mkdir -p "$(dirname "$object")"
g++ -std=c++20 -O2 -Wall -Wextra -Werror -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables \
    -fno-stack-protector -U_FORTIFY_SOURCE -fno-gnu-unique -r -nostdlib -o "$object" \
    "$here"/*.cpp "$(g++ -print-file-name=libstdc++.a)"
