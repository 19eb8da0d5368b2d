#!/bin/sh
# usage: toolchain.sh [PROGRAM...]
# Print "KEY VALUE" for each compiler that the code would find, and "has NAME" for each PROGRAM that is there.
for tool in cc c++ clang ld cmake; do
	program=$tool
	# conda's compilers have a linker of their own.
	[ $tool != ld ] || program=$(cc -print-prog-name=ld 2>/dev/null) || program=ld
	echo "$tool $("$program" --version 2>/dev/null | head -n 1)"
done
if version=$(nvcc --version 2>/dev/null); then
	echo "nvcc $(echo "$version" | sed -n 's/.*, V//p')"
	# -lineinfo stores the paths and dates of the toolkit's headers. The path may name a user, so it is hashed.
	top=$(dirname "$(readlink -f "$(command -v nvcc)")")/..
	for header in "$top"/include/cuda_runtime.h "$top"/targets/*/include/cuda_runtime.h; do
		[ ! -e "$header" ] || break
	done
	echo "toolkitInstall $(stat -L -c '%n %Y' "$header" 2>/dev/null | sha256sum | cut -c 1-12)"
fi
for program; do
	if command -v -- "$program" >/dev/null; then
		echo "has $program"
	fi
done
