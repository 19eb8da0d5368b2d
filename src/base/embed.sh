#!/bin/sh
# Print a C file that defines kb_embedded_files (base/embedded.h) with the given files in it.
set -eu

echo '#include "base/embedded.h"'
echo 'const kb_embedded kb_embedded_files[] = {'
for file; do
	printf '{"%s", (const char *)(const unsigned char[]){\n' "$(echo "${file##*src/}" | sed 's,^.*/harness/,harness/,')"
	od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
	printf '0}, %d},\n' "$(wc -c <"$file")"
done
echo '{0}};'
