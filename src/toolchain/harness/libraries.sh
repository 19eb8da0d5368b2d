#!/bin/sh
# usage: libraries.sh FILE...
# Print "NAME FILE" for each shared library that the files load. FILE's name usually holds its whole version.
for file; do
	ldd "$(command -v -- "$file" || echo "$file")" 2>/dev/null
done | awk '$2 == "=>" && $3 ~ /^\// { print $1, $3 }' | sort -u | while read -r name path; do
	echo "$name $(basename "$(readlink -f "$path")")"
done
