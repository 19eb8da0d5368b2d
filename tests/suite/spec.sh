#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# usage: invalid FOLDER JQ_EXPRESSION TEXT
invalid() {
	jq "$2" "$1/kbundle.json" >"$1/bad.json"
	refuses 2 "$3" bundle "$1/bad.json" --allow-dirty --device cpu
	has err "$1/bad.json: "
	is_empty bundles
}

test_a_spec_gives_the_same_run_however_it_was_saved() {
	local form
	lines_repo repo 1 2 3
	change repo '.title = "Größe 😀"'
	mv repo/kbundle.json clean
	{ printf '\xef\xbb\xbf' && cat clean; } >bom
	sed 's/$/\r/' clean >crlf
	iconv -f UTF-8 -t UTF-16 crlf >utf16
	iconv -f UTF-8 -t UTF-16BE clean >utf16be
	sed 's/"launches": 3/"launches": 3.0/' clean >real
	for form in clean bom crlf utf16 utf16be real; do
		cp $form repo/kbundle.json
		commit repo
		b=$(bundle repo)
		member "$b" data/bundle.json | jq 'del(.pins, .observedAt, .seconds, .calibration)' >$form.json
		diff clean.json $form.json
		member "$b" data/sources/main/kbundle.json | cmp - $form
	done
	has clean.json 'Größe 😀'
}

test_an_unknown_key_suggests_the_nearest() {
	lines_repo repo 1
	invalid repo '.sourcse = 1' 'unknown key "sourcse"; did you mean "sources"?'
	invalid repo '.licence = "MIT"' 'did you mean "license"?'
	invalid repo '.protocol.warmups = 1' 'protocol: unknown key "warmups"; did you mean "warmup"?'
	example softmax .
	invalid softmax '.native.inputs[0].type = "fp32"' 'inputs: item 1: unknown key "type"; did you mean "dtype"?'
}

test_bad_values_are_named() {
	lines_repo repo 1
	invalid repo 'del(.name)' '"name" is missing'
	invalid repo '.name = "a/b"' 'no / and no leading'
	invalid repo '.sources = "bench.sh"' 'sources: expected a list of strings'
	invalid repo '.sources = []' 'sources: expected a list of strings'
	invalid repo 'del(.command)' 'exactly one runner'
	invalid repo '.protocol.launches = 0' 'launches: expected a whole number from 1'
	invalid repo '.protocol.launches = "5"' 'found "5"'
	invalid repo '.protocol.margin = 5' 'margin: expected a number from 0.0001 to 1, found 5'
	invalid repo '.protocol.flushL2 = true' 'native and torch runners only'
	invalid repo '.seed = -1' 'seed: expected a whole number'
	invalid repo '.seed = "18446744073709551616"' 'seed: expected a whole number'
	invalid repo '.command.unit = "msec"' 'use ns, us, ms or s'
	invalid repo '.artifacts = ["../x"]' 'artifacts: ../x'
	invalid repo '.workload.axes = {m: 1, M: 2}' 'axis M: the name is taken'
	refuses 2 'expected cpu, cuda or cuda:N' bundle repo --device gpu
}

test_bad_tensors_are_named() {
	example softmax .
	invalid softmax '.command = {run: ["true"]}' 'exactly one runner'
	invalid softmax 'del(.native.cuda, .native.cpu)' 'nothing to time'
	invalid softmax 'del(.native.cpu)' 'no kernel and reference for cpu'
	invalid softmax '.native.inputs[0].dtype = "float"' 'one of fp32, fp16, bf16, fp64, int32, int64'
	invalid softmax '.native.inputs[0].shape = ["row"]' 'x: shape: there is no axis "row"'
	invalid softmax '.workload.axes.rows = 0' 'size 1 is not a whole number above 0'
	invalid softmax '.native.outputs[0].shape = [1e9, 1e9]' 'more than 2^40'
	invalid softmax '.native.outputs[0].name = "../y"' 'a name is a letter'
	invalid softmax '.native.inputs[0].low = 1' '"low" needs "distribution": "uniform"'
	invalid softmax '.native.inputs[0] |= {name, shape, dtype: "int32"}' 'needs a whole "high"'
	invalid softmax '.native.inputs[0] |= {name, shape, dtype, low: 2}' '"low" must be less than "high"'
	invalid softmax '.native.cpu.axes = {row: 1}' 'there is no axis "row"'
}

test_text_that_is_not_JSON_gives_its_line() {
	local text message
	mkdir repo
	while IFS='|' read -r text message; do
		printf '%b' "$text" >repo/kbundle.json
		refuses 2 "$message" bundle repo
	done <<-'END'
		|repo/kbundle.json: is empty
		{\n"name": "a",\n}|line 3: not valid JSON
		{"name": "a",}|comma after the last item
		{\n// note\n}|JSON has no comments
		```json|backticks
		{“name”: 1}|straight double quotes
		{"name": "a", "name": "b"}|duplicate object key
		{"name": "a"|cut short
		{}\n{}|line 2: there is text after the spec
		[]|expected an object
		{"name": "\xe9"}|not UTF-8
	END
	refuses 2 'holds no kbundle.json' bundle .
	refuses 2 'nowhere.json: no such file' bundle nowhere.json
}

test_every_digit_of_a_seed_is_kept() {
	local seed
	lines_repo repo 1
	change repo '.command.check = ["printenv", "KBUNDLE_SEED"] | .seed = 0'
	for seed in 9007199254740993 18446744073709551615; do
		sed -i "s/\"seed\": .*/\"seed\": $seed/" repo/kbundle.json
		commit repo
		untar "$(bundle repo)" bag
		holds bag/data/bundle.json ".seed == \"$seed\""
		equal "$(cat bag/data/logs/check.log)" $seed
	done
}

run_tests
