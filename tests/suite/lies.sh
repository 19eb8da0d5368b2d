#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# These bundles are validly signed, by an author or reviewer who changed what they say.

fixtures() {
	lines_repo repo '100 102' '101 99' '100 103'
	cp "$(bundle repo)" run.tar
	# The rerun is twice as slow, by way of the one variable that tells it from the run.
	cat >repo/bench.sh <<-'END'
		#!/bin/sh
		[ -z "$CUDA_DEVICE_ORDER" ] && echo "10$KBUNDLE_LAUNCH" || echo "20$KBUNDLE_LAUNCH"
	END
	commit repo
	unset CUDA_DEVICE_ORDER
	b=$(bundle repo)
	CUDA_DEVICE_ORDER=PCI_BUS_ID exits 4 kbundle rerun "$b" -p "$PUB" -s "$KEY" -o .
	cp "$(tail -n 1 out)" attestation.tar
}

# usage: lie run|attestation FILE JQ_EXPRESSION STATUS TEXT
lie() {
	untar "$FIXTURES/$1.tar" bag
	edit "bag/data/$2" "$3"
	judged "$4" "$5"
}

judged() {
	resign bag
	exits "$1" kbundle verify -p "$PUB" bag
	has out "$2"
	grep -q '^  signature  *ok' out || [ "$1" = 2 ]
}

test_false_statistics_fail() {
	local name
	for name in mean median minimum maximum p05 p95 mad; do
		lie run record.json ".run.spec.timing.latencyNs.$name -= 1" 1 "the $name is stated as"
	done
	grep -q '^  statistics  *failed' out
	lie run record.json '.run.spec.measurements[0].value /= 2' 1 'the std is stated as'
	lie run record.json '.run.spec.timing.samples = 600' 1 '600 samples are stated'
	lie run record.json '.run.spec.timing.latencyNs.confidence95 = [1, 2]' 1 'not a statistic that the samples define'
	lie run record.json '.run.spec.timing.primaryStatistic = "minimum"' 1 'primary statistic'
	lie run record.json 'del(.run.spec.timing)' 1 'primary statistic'
}

test_changed_or_dropped_samples_fail() {
	lie run samples.json '.launches[0].ns[1] -= 1000' 1 'the samples give'
	lie run samples.json 'del(.launches[2])' 1 'has 2 launches, but the protocol sets 3'
	lie run samples.json '.launches[0].ns[0] = -1' 1 'not a whole number'
	lie run samples.json '.launches[0].ns[0] = 1.5' 1 'not a whole number'
	lie run samples.json '.launches[0].ns = []' 1 'no samples'
	lie run samples.json '.launches = []' 1 'no launches'
}

test_a_measured_run_without_its_samples_fails() {
	untar "$FIXTURES/run.tar" bag
	rm bag/data/samples.json
	judged 1 'samples.json: is missing, and a measured run that passed has its samples'
}

test_a_figure_that_is_added_to_the_record_fails() {
	lie run record.json '.run.spec.measurements += [{metric: "throughput", unit: "TFLOPS", statistic: "mean", value: 999}]' \
		1 'run.measurements does not follow from the samples'
	lie run record.json '.run.metadata.description = "999 TFLOPS"' 1 'run.metadata.description does not follow'
}

test_a_source_that_is_not_in_the_commit_fails() {
	untar "$FIXTURES/run.tar" bag
	echo '# faster' >>bag/data/sources/main/bench.sh
	judged 1 'bench.sh: differs from the file in commit'
	grep -q '^  git proof  *failed' out
	untar "$FIXTURES/run.tar" bag
	echo x >bag/data/sources/main/src/new.h
	judged 1 'new.h: is not in commit'
	untar "$FIXTURES/run.tar" bag
	mkdir bag/data/sources/other
	echo x >bag/data/sources/other/file
	judged 1 'belongs to no pinned repository'
	untar "$FIXTURES/run.tar" bag
	rm bag/data/sources/main/src/times.txt
	judged 1 'treeDigest does not follow'
}

test_a_false_pin_fails() {
	local object later
	later=$(git -C "$FIXTURES/repo" rev-parse HEAD)
	lie run bundle.json ".pins[0].commit = \"$later\"" 1 "lacks commit $later"
	git -C "$FIXTURES/repo" cat-file commit HEAD >"bag/data/git/$later"
	git -C "$FIXTURES/repo" cat-file tree 'HEAD^{tree}' >"bag/data/git/$(git -C "$FIXTURES/repo" rev-parse 'HEAD^{tree}')"
	judged 1 'bench.sh: differs from the file in commit'
	lie run bundle.json 'del(.pins[0].commit)' 1 'neither pinned to a commit nor declared unproven'
	lie run bundle.json '.pins = []' 1 'no pinned repository'
	lie run bundle.json '.executable = []' 1 'is executable in commit'
	lie run bundle.json '.pins[0].unproven = ["bench.sh"]' 1 'projectRevision.commit does not follow'
	untar "$FIXTURES/run.tar" original
	for object in original/data/git/*; do
		untar "$FIXTURES/run.tar" bag
		echo >>"bag/${object#original/}"
		judged 1 'is not the git object that it is named after'
		rm "bag/${object#original/}"
		judged 1 'the proof lacks'
	done
}

test_a_record_that_differs_from_the_description_fails() {
	lie run record.json '.environment.spec.hardware.product = "NVIDIA H100"' 1 'the environment was altered'
	lie run record.json '.protocol.spec.measurement.timer = "cuda_events"' 1 'the protocol was altered'
	lie run bundle.json '.devices[0].name = "NVIDIA H100"' 1 'environment.hardware.product does not follow'
	lie run bundle.json '.devices[0].kind = "cuda"' 1 'does not follow'
	lie run bundle.json '.protocol.margin = 0.9' 1 'protocol.comparability.notes does not follow'
	lie run bundle.json '.workload.axes.n = 9' 1 'workload.axes.n does not follow'
	lie run bundle.json '.correctness.result = "passed"' 1 'correctness'
	lie run bundle.json '.recipe.folder = "../.."' 1 'not a plain relative path'
	lie run bundle.json '.name = "../x"' 1 'no / and no leading'
	lie run record.json 'del(.protocol)' 1 '"protocol" is missing'
}

test_unknown_keys_are_ignored_and_newer_bundles_ask_for_an_upgrade() {
	lie run bundle.json '.future = 1 | .protocol.future = {} | .devices[0].future = [] | .pins[0].future = 2' 0 verified
	exits 0 kbundle compare "$FIXTURES/run.tar" bag
	lie run samples.json '.future = 1 | .launches[0].future = 2' 0 verified
	lie run bundle.json '.requires = ["teleport"]' 2 upgrade
	lie run bundle.json '{kind: "opera"}' 2 upgrade
	lie run bundle.json '.protocol.method = 4' 2 upgrade
	lie run bundle.json '.recipe.runner = "future"' 2 upgrade
	lie run bundle.json '.pins[0].algorithm = "sha256"' 2 upgrade
	lie attestation bundle.json '.verdict.rule = 2' 2 upgrade
	untar "$FIXTURES/run.tar" bag
	sed -i 's/Format: 1/Format: 2/' bag/bag-info.txt
	judged 2 upgrade
}

test_a_false_verdict_fails() {
	lie attestation bundle.json . 0 'recomputed as slower'
	lie attestation bundle.json '.verdict.result = "reproduced"' 1 'the two runs give slower'
	lie attestation bundle.json '.verdict.ratio = 1' 1 '"ratio" is stated as 1,'
	lie attestation bundle.json 'del(.verdict.high)' 1 '"high"'
	lie attestation bundle.json 'del(.verdict)' 1 'has a subject and a verdict'
}

test_an_attestation_cannot_change_its_subject() {
	lie attestation bundle.json ".subject.id = \"$(id_of "$FIXTURES/run.tar")\"" 1 'not that of the bundle named'
	lie attestation subject/samples.json '.launches[].ns[] *= 2' 1 'subject/samples.json: is not that of'
	lie attestation bundle.json '.recipe.command.run = ["echo", "100"]' 1 '"recipe" is not the same'
	lie attestation bundle.json '.seed = "7"' 1 '"seed" is not the same'
	untar "$FIXTURES/attestation.tar" bag
	rm bag/data/subject/samples.json
	judged 1 'subject/samples.json: is not that of'
}

run_tests
