#!/usr/bin/env bash
# What a bundle shows is what was run: its recipe follows from its spec, and so does every other derived field.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
unset KBUNDLE_CALIBRATE

fixtures() {
	lines_repo lines '100 102' '101 99' '100 103'
	echo 'echo timed >trace.txt; echo noise >&2' >>lines/bench.sh
	change lines '. + {authors: ["A, B"], license: "MIT", artifacts: ["trace.txt"], environment: {LEVEL: "2"},
		build: ["cp", "bench.sh", "built.sh"], workload: {axes: {n: 4}, flops: "2 * n", bytes: "n"},
		matrix: {implementations: {ours: {}, base: {}}}} | .command.check = ["test", "-e", "trace.txt"]'
	kbundle run lines --seed 7 -s "$KEY" -o runs
	cp runs/*ours*.tar command.tar
	echo '[{"label": "Table 1", "implementation": "ours", "atLeast": "9 kFLOP/s", "over": "best"},
		{"label": "Table 2", "implementation": "ours", "baseline": "base", "atLeast": 0.9}]' >claims.json
	cp "$(kbundle collect runs --claims claims.json -s "$KEY" -o paper)" collection.tar
	exits '0|6' kbundle rerun collection.tar -p "$PUB" -o review
	exits 0 kbundle rerun command.tar -p "$PUB" -o again
	cp -r "$TOP/tests/faulty/native" .
	chmod -R u+w native
	commit native
	cp "$(bundle native --only joined-thread --device cpu)" native.tar
}

# usage: lie BUNDLE JQ_EXPRESSION
# Leaves in ./bag a validly signed bundle whose record and README agree with its edited bundle.json.
lie() {
	untar "$1" bag
	edit bag/data/bundle.json "$2"
	equal "$("$BUILD/tests/probe" restate <<<bag)" 'done'
	resign bag
}

test_every_stored_field_and_file_is_derived_and_checked_or_else_stated() {
	needs data minisign
	number=0
	for file in "$FIXTURES"/{command,native,collection}.tar "$FIXTURES"/{review,again}/*.tar \
		"$DATA"/released/{cuda-unrun,torch,failed,record}.tar; do
		untar "$file" $((number += 1))
	done
	python3 "$TOOLS/fields.py" "$TOP/tests/fields.txt" "$BUILD/tests/probe" "$KEY" $(seq $number) >met
	has met bundle.json:recipe bundle.json:overrides build/commands.txt bundle.json:verdict
	# The schemas have the keys that these bundles lack, and the manual has to name them all.
	sed -n '/^\.SH DERIVED AND STATED/,/^\.SH ATTESTATIONS/p' "$TOP/doc/kbundle.5" >manual
	for key in $(jq -r '.properties | keys[]' "$TOP"/doc/{bundle,collection}.schema.json); do
		grep -qE "^(derived|stated) +bundle\.json:$key\$" "$TOP/tests/fields.txt" || fail "$key has no class"
		grep -qw "$key" manual || fail "kbundle(5) gives $key no class"
	done
}

test_a_recipe_that_is_not_the_specs_fails_and_both_are_named() {
	lie "$FIXTURES/command.tar" '.recipe.command.run = ["echo", "1"]'
	exits 1 kbundle verify bag
	has out 'kbundle.json: gives recipe.command.run as ["./bench.sh"], but bundle.json has ["echo","1"]'
	refuses 1 'gives recipe.command.run' kbundle rerun bag -p "$PUB"
	lie "$FIXTURES/native.tar" '.recipe.native.cpu.flags = ["-DFAST"]'
	refuses 1 'gives recipe.native.cpu.flags' kbundle rebuild bag -p "$PUB"
	lie "$FIXTURES/native.tar" '.protocol.atol = 100'
	refuses 1 'gives protocol.atol as 0.0001, but bundle.json has 100, and no such override' kbundle show bag
	lie "$FIXTURES/native.tar" '.implementation = "in-place"'
	refuses 1 'gives recipe.native' kbundle show bag
}

test_a_bundle_cannot_shed_its_spec_or_pass_for_an_old_one() {
	lie "$FIXTURES/command.tar" 'del(.spec, .overrides) | .recipe.environment.LEVEL = "3"'
	refuses 1 'gives recipe.environment.LEVEL as 2' kbundle show bag
	lie "$FIXTURES/command.tar" 'del(.spec)'
	refuses 1 'the spec kbundle.json is not among the sources' kbundle show bag
	untar "$FIXTURES/command.tar" shed
	rm shed/data/sources/main/kbundle.json
	tar -cf shed.tar shed
	lie shed.tar 'del(.spec, .overrides)'
	refuses 1 'the spec kbundle.json is not among the sources' kbundle show bag
}

test_a_kernel_that_was_built_cannot_shed_its_machine_code() {
	untar "$FIXTURES/native.tar" shed
	rm -r shed/data/build/code
	tar -cf shed.tar shed
	lie shed.tar .
	refuses 1 'kernel.so: is missing, but bundle.json lists it' kbundle show bag
	lie shed.tar 'del(.code)'
	refuses 1 'lists no machine code, although the kernel was built' kbundle show bag
}

test_an_anonymous_spec_keeps_its_recipe_and_no_author() {
	lines_repo repo 1
	change repo '.matrix.implementations.ours.authors = ["Named, Here"]'
	b=$(bundle repo --anonymous)
	untar "$b" bag
	lacks bag Named
	exits 0 kbundle verify -p "$PUB" "$b"
}

test_an_override_is_stored_and_every_view_shows_it() {
	b=$FIXTURES/command.tar
	described "$b" '.spec == "kbundle.json" and .overrides == {seed: "7"}'
	follows_schemas "$b"
	for view in verify show list export 'cite --format appendix' "compare $b" "rerun -p $PUB"; do
		# shellcheck disable=SC2086 # several words
		exits '0|3' kbundle $view "$b"
		has out 'seed 7 (spec: 42)'
	done
	exits 0 kbundle report "$b" -o page.html
	has page.html 'overrides its spec' 'seed 7 (spec: 42)'
	for whole in collection.tar again; do
		exits 0 kbundle show "$FIXTURES/$whole"
		has out 'overrides    seed 7 (spec: 42)'
	done
}

test_in_a_bundle_of_the_first_release_what_a_command_line_could_set_is_an_override() {
	needs data
	exits 0 kbundle show --json "$DATA/released/overridden.tar"
	holds out '.overrides | startswith("seed 9 (spec: 42), protocol.launches 3 (spec: 5), protocol.samples 7")'
	lie "$DATA/released/native.tar" '.protocol.atol = 100'
	exits 0 kbundle verify -p "$PUB" bag
	has out 'overrode protocol.atol 100 (spec: 0.0001)'
	lie "$DATA/released/native.tar" '.protocol.resolutionNs = 500'
	refuses 1 'gives protocol.resolutionNs as 1' kbundle show bag
}

test_a_spec_of_any_name_encoding_and_size_is_found_in_a_collection_too() {
	lines_repo repo 1 2 3
	mkdir repo/deep
	jq '.sources = ["../bench.sh", "../src/"] | .command.run = ["sh", "-c", "cd .. && ./bench.sh"] |
		{matrix: {shapes: [range(200) | {n: ., label: ("long" * 200)}]}} + .' repo/kbundle.json |
		iconv -t UTF-16 >'repo/deep/my bench.spec'
	commit repo
	b=$(bundle 'repo/deep/my bench.spec' --only 'bench-n77-*')
	exits 0 kbundle verify -p "$PUB" "$b"
	has out 'follows from deep/my bench.spec'
	untar "$(kbundle collect "$b" -s "$KEY" -o paper)" unpacked
	exits 0 kbundle verify -p "$PUB" paper/*.tar unpacked
	lie "$b" 'del(.spec, .overrides)'
	exits 0 kbundle verify -p "$PUB" bag
	lie "$b" '.workload.axes.n = 200'
	refuses 1 'its matrix has no case with' kbundle show bag
}

test_a_spec_that_is_left_out_is_checked_with_a_clone() {
	lines_repo repo 1 2 3
	b=$(bundle repo --by-reference)
	exits 0 kbundle verify -p "$PUB" "$b" --repo repo
	has out 'follows from kbundle.json'
	lie "$b" '.recipe.command.run = ["echo", "1"]'
	exits 0 kbundle verify -p "$PUB" bag
	has out 'only stated, since the spec is left out'
	exits 0 kbundle verify -p "$PUB" "$(kbundle collect bag -s "$KEY" -o paper)"
	has out '0 of 1 follow from their specs' 'the others are only stated'
	refuses 1 'gives recipe.command.run' kbundle rerun bag -p "$PUB" --repo repo
}

test_a_build_command_with_the_authors_folder_in_it_verifies() {
	lines_repo repo 1
	change repo ".build = [\"true\", \"-I$HOME/include\", \"it's \\\"so\\\"\\n\", \"\"]"
	b=$(bundle repo)
	member "$b" data/build/commands.txt >commands
	has commands "-I~/include 'it'"
	untar "$b" bag
	sed -i 's/-I~.include/-I~/; s/^true/make/' bag/data/build/commands.txt
	resign bag
	refuses 1 'commands.txt: does not follow from the recipe' kbundle show bag
}

test_show_and_the_report_give_the_commands_and_who_timed() {
	exits 0 kbundle show "$FIXTURES/command.tar"
	has out 'variables    LEVEL=2' 'build        cp bench.sh built.sh' 'run          ./bench.sh' \
		'check        test -e trace.txt' "timed by     the author's own program" 'only stated  the timings'
	exits 0 kbundle report "$FIXTURES/native.tar" -o page.html
	has page.html '-DJOIN -o /kbundle/build/kernel.so background-thread.c -lpthread' 'harness, which calls kb_launch'
	lacks page.html 's own program'
}

test_a_report_that_leaves_out_an_input_is_not_called_verified() {
	exits 0 kbundle report -p "$PUB" "$FIXTURES/native.tar" -o whole.html
	has whole.html '>verified<'
	lie "$FIXTURES/command.tar" '.recipe.build = ["true"]'
	exits 1 kbundle report -p "$PUB" "$FIXTURES/native.tar" "$PWD/bag" -o page.html
	has page.html '>incomplete<' 'failed a check or could not be read: bag.'
	lacks page.html verified
}

run_tests
