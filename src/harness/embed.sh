#!/bin/sh
# Print a C file that defines kb_harness_files (run/harness.h) with the given files in it.
set -eu

echo '#include "run/harness.h"'
echo 'const kb_embedded kb_harness_files[] = {'
for file; do
	printf '{"%s", (const unsigned char[]){\n' "${file##*src/harness/}"
	od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
	printf '}, %d},\n' "$(wc -c <"$file")"
done
echo '{0}};'
