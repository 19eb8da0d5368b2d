# shellcheck shell=sh disable=SC2154 # check sets the variables
# The kernels of tests/faulty. Each line of an expected.txt has one's name, device, status and message.

# usage: faulty_kernels RUNNER
faulty_kernels() {
	rm -rf "$scratch/faulty"
	cp -r "$top/tests/faulty/$1" "$scratch/faulty"
	chmod -R u+w "$scratch/faulty"
	while read -r name device expected message; do
		[ "$expected" = passed ] && allowed=0 || allowed=1
		rm -rf "$scratch/made"
		step "$1 $name: $expected" "$allowed" run "$scratch/faulty" --only "$name" --device "$device" -o "$scratch/made" \
			--allow-dirty ${sandbox:+"$sandbox"} -s "$key" --python "$python" || continue
		if ! grep -qF "$message" "$scratch/err" ||
			! "$kbundle" show --json "$scratch/made" | grep -q "\"status\": \"$expected\""; then
			passed=$((passed - 1))
			flunk "$1 $name, but not for the right reason: $(grep -v '^kbundle: id' "$scratch/err" | tail -n 1)"
		fi
	done <"$scratch/faulty/expected.txt"
}
