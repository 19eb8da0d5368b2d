#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_only_declared_and_documented_variables_reach_the_run() {
	local option
	lines_repo repo 1
	change repo '.command.run = ["sh", "-c", "env >&2; echo 1"] | .environment = {OMP_NUM_THREADS: "1", PATH: "src", LANG: "C"}'
	for option in --json --no-sandbox; do
		rm -rf bundles
		SECRET=1 OMP_NUM_THREADS=9 exits 0 bundle repo $option
		member bundles/*.tar data/logs/launch-1.log >log
		equal "$(cut -d = -f 1 log | grep -vxE 'PWD|SHLVL|_|LD_LIBRARY_PATH' | sort | xargs)" \
			'CUDA_VISIBLE_DEVICES HOME KBUNDLE_LAUNCH KBUNDLE_SEED KBUNDLE_SOURCES LANG OMP_NUM_THREADS PATH SOURCE_DATE_EPOCH TMPDIR TRITON_DISABLE_LINE_INFO'
		has log OMP_NUM_THREADS=1 PATH=src:/
		grep -qx LANG=C log
	done
	change repo '.environment = {CUDA_VISIBLE_DEVICES: "0"}'
	refuses 2 'kbundle sets CUDA_VISIBLE_DEVICES itself' bundle repo
	change repo '.environment = {"A=B": "0"}'
	refuses 2 'is not a name of letters' bundle repo
	change repo '.environment = {N: 4}'
	refuses 2 'N: expected text in quotes' bundle repo
}

test_only_the_command_line_grants_a_folder_and_only_to_read() {
	needs sandbox
	mkdir "$HOME/data"
	echo 7 >"$HOME/data/time"
	lines_repo repo 1
	change repo ".protocol.launches = 3 | .command.run = [\"sh\", \"-c\", \"! touch $HOME/data/new && cat $HOME/data/time\"]"
	b=$(bundle repo --mount "$HOME/data")
	described "$b" '.mounts == ["data"]'
	exits 0 kbundle rerun -p "$PUB" "$b" --mount "$HOME/data"
	untar "$b" bag
	edit bag/data/bundle.json ".mounts = [\"$HOME/data\"]"
	resign bag
	exits 1 kbundle rerun -p "$PUB" bag
	has err 'only --mount can grant one here' 'No such file'
	refuses 2 'holds your home folder' bundle repo --device cpu --mount "$HOME/.."
	refuses 2 'nowhere: no such file' bundle repo --device cpu --mount nowhere
}

test_an_image_digest_is_recorded_without_its_name() {
	lines_repo repo 1
	digest=sha256:$(sha256sum </dev/null | cut -c 1-64)
	b=$(bundle repo --image "private.example.org/image@$digest")
	member "$b" data/record.json >record
	holds record ".environment.spec.imageDigest == \"$digest\""
	lacks "$b" private.example.org
	follows_schemas "$b"
	refuses 2 'a tag can move' bundle repo --device cpu --image image:latest
}

test_doctor_says_what_this_machine_can_do() {
	needs sandbox nvcc
	exits 0 kbundle doctor --python /nowhere
	has out 'no GPU here' 'bubblewrap starts' "$(cc --version | head -n 1)" 'build CUDA but not time it' 'pip install torch'
	PATH=$BUILD CUDA_HOME=/nowhere exits 0 kbundle doctor --json
	holds out '.findings[] | select(.item == "sandbox") | .state == "missing" and (.advice | contains("--no-sandbox"))'
}

test_doctor_sets_a_bundle_beside_this_machine_and_runs_none_of_it() {
	needs sandbox
	example softmax '.native.cpu.axes.rows = 1 | .protocol.launches = 1 | .build = ["true"]'
	b=$(bundle softmax)
	exits 0 kbundle doctor "$b"
	has out 'ready to rerun' 'rebuild about '
	built_by() {
		change softmax ".build = [\"$1\"]"
		exits 1 bundle softmax
		untar "$(cat out)" bag
		edit bag/data/bundle.json '.toolchain.nvcc = "11.8.89" | .toolchain.cc = "cc 4" | .seconds = {build: 30, run: 12}'
		resign bag
	}
	built_by "touch; touch $PWD/ran\\u001b"
	exits 0 kbundle doctor bag
	built_by 'no-such-make; id'
	exits 2 kbundle doctor bag
	has out 'needs 11.8.89; here: ' 'cuda-toolkit=11.8' 'apt-get install gcc' 'rebuild about 30 s and rerun about 42 s' \
		'missing  needs no-such-make; id; here: none' 'not ready'
	[ ! -e ran ]
	exits 2 kbundle rerun -p "$PUB" bag
	has err 'needs the program no-such-make; id'

	exits 2 kbundle doctor "$TOP"/bundles/kernelbench/*lambdalabs-eager*36* --python /nowhere
	has out 'needs NVIDIA H100 PCIe; here: the CPU' 'pip install torch==2.5.0' 'give it with --repo' 's of samples'
	exits 2 kbundle doctor "$(imported "$TOOLS/record.json")"
	has out 'none in the bundle'
}

test_the_guide_takes_a_submodule_and_a_Makefile_to_six_identical_bundles() {
	needs sandbox
	# shellcheck disable=SC2016 # Markdown's fences
	sed -n '/^```sh$/,/^```$/p' "$TOP/doc/programs.md" | grep -v '^```' >guide.sh
	exits 0 bash -e guide.sh
	equal "$(grep -c '^verified: ' out), $(grep -c '^identical: ' out)" '6, 6'
}

run_tests
