#!/usr/bin/env bash
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"

fixtures() {
	bench_repo bench
}

# usage: record FILE JQ_EXPRESSION
# The index's record of level 1's problem 12, as the fixture's timing file has it.
record() {
	jq ".run.spec |= (.timing.latencyNs = {mean: 35400000, minimum: 34800000, maximum: 38400000}
		| .measurements[0].value = 517 | .sourceNative = {source: \"kernelbench\",
		benchmark: \"Host/baseline_time_torch_compile_aot_eager_default.json\",
		externalId: \"Host/torch-compile/level1/12_Add.py\"} | $2)" "$TOOLS/record.json" >"$1"
}

test_a_record_gets_the_source_that_was_timed_and_runs_on_the_CPU() {
	record record.json .
	b=$(imported record.json --repo "$FIXTURES/bench" --protocol kernelbench-2025-07)
	commit=$(git -C "$FIXTURES/bench" rev-parse timed)
	exits 0 kbundle verify -p "$PUB" "$b"
	has out "2 files in commit $commit" 'its link to the sources is inferred'
	member "$b" data/sources/main/KernelBench/level1/12_Add.py >source.py
	has source.py 'SIZE = 12'
	member "$b" data/sources/main/LICENSE | cmp - "$FIXTURES/bench/LICENSE"
	member "$b" data/record.json | cmp - <(member "$(imported record.json)" data/record.json)
	described "$b" '.recipe.torch.compile == {backend: "aot_eager", mode: "default"} and .seed == "42"
		and .inferred.protocol == "kernelbench-2025-07, named at import" and .software == null
		and .pins[0].url == "https://example.org/bench.git" and .protocol.warmup == 3'
	exits 0 kbundle show "$b"
	has out 'reported (imported run)' 'inferred     sources: the commit that wrote results/timing/Host/'

	needs_torch
	exits 7 retimed "$b"
	has out 'no GPU here' 'nothing was run'
	exits 7 retimed "$b" --any-hardware --device cpu --launches 1 --samples 2 -o again
	described again/*.tar '.changed == ["launches", "samples"] and .status == "passed"
		and .tensors.inputs[0].shape == [12, 12] and .verdict.result == "not-comparable"'
	exits 0 kbundle verify again/*.tar --id "$(id_of again/*.tar)"
	refuses 2 'has a protocol of its own' retimed "$b" --any-hardware --protocol kernelbench-2025-12
	follows_schemas "$b" again/*.tar
}

test_a_record_whose_figures_are_not_the_clones_is_refused() {
	local repo=(--repo "$FIXTURES/bench")
	record file '.timing.latencyNs.mean = 35500000'
	refuses 1 'its mean is 35.40 ms, not 35.50 ms' imported file "${repo[@]}"
	record file '.measurements[0].value = 518'
	refuses 1 'its standard deviation is 517.0 us, not 518.0 us' imported file "${repo[@]}"
	record file '.timing.samples = 99'
	refuses 1 'it has 100 trials, not 99' imported file "${repo[@]}"
	record file '.sourceNative.externalId = "level1/13_Other.py"'
	refuses 1 'has no timing of level1/13_Other.py' imported file "${repo[@]}"
	record file '.sourceNative.benchmark = "../../Other/baseline_time_torch.json"'
	refuses 2 'the clone has never had' imported file "${repo[@]}"
	record file '.sourceNative.source = "other"'
	refuses 2 'import it without --repo' imported file "${repo[@]}"
	mkdir plain
	refuses 2 'plain: is not a git clone' imported file --repo plain
	cp -r "$FIXTURES/bench" bench
	git -C bench checkout -q timed
	sed -i 's/80GB HBM3/PCIe/g' bench/results/timing/Host/*
	git -C bench commit -qam 'Other hardware' --amend
	record file .
	refuses 1 'its hardware is "NVIDIA H100 PCIe"' imported file --repo bench
	is_empty bundles
}

test_history_is_followed_through_merges_moves_and_newer_timings() {
	cp -r "$FIXTURES/bench" bench
	record record.json .
	pinned() {
		described "$(imported record.json --repo "$1")" ".pins[0].commit == \"$(git -C bench rev-parse timed)\""
	}
	git -C bench checkout -qb side timed^
	commit bench
	git -C bench merge -q --no-edit main
	pinned bench
	git -C bench mv results/timing/Host results/timing/Moved
	commit bench
	pinned bench
	record record.json '.sourceNative.benchmark |= sub("Host"; "Moved")'
	pinned bench
	sed -i 's/35\.4/35.5/' bench/results/timing/Moved/*
	commit bench
	pinned bench
	git clone -q --bare bench bare.git
	pinned bare.git
	git clone -q --depth 1 "file://$FIXTURES/bench" shallow
	refuses 2 'run git fetch --unshallow' imported "shallow/$TIMINGS"
}

test_a_timing_file_gives_a_bundle_for_each_entry() {
	exits 0 imported "$FIXTURES/bench/$TIMINGS"
	has err 'skipped 1 null entry' '3 imported, 0 refused' 'the protocol is unknown at commit'
	equal "$(grep -c 'protocol is unknown' err)" 1
	exits 0 kbundle verify -p "$PUB" bundles
	b=$(echo bundles/kernelbench-host-eager-level1-12_add-*.tar)
	member "$b" data/sources/main/KernelBench/level1/12_Add.py >source.py
	has source.py 'SIZE = 12'
	described "$b" '.protocol == {margin: 0.05} and .halfUnitNs == 50000 and .inferred.date != null'
	exits 0 kbundle show "$b"
	has out '35.40 ms, mean of 100' 'std 517.0 us, minimum 34.80 ms, maximum 38.40 ms' 2021-02-03T04:05:06Z
	refuses 2 'states no protocol; name one with --protocol' kbundle rerun -p "$PUB" "$b" --any-hardware
	follows_schemas bundles/*.tar

	# A copy, however it was saved, is found in the clone and gives the same bundles.
	mkdir Host
	jq . "$FIXTURES/bench/$TIMINGS" | sed 's/$/\r/' | iconv -t UTF-16 >Host/baseline_time_torch.json
	exits 0 imported Host/baseline_time_torch.json --repo "$FIXTURES/bench"
	equal "$(find bundles -type f | wc -l)" 3
}

test_a_name_that_ends_in_upper_case_gives_the_same_bundles() {
	mkdir Host
	for file in "$FIXTURES"/bench/results/timing/Host/*; do
		copy=Host/$(basename "$file" .json).JSON
		cp "$file" "$copy"
		equal "$(imported "$copy" --repo "$FIXTURES/bench")" "$(imported "$file")"
	done
	equal "$(imported Host/baseline_time_torch.JSON --only 12 | sed 's/.*\///; s/-level.*//')" kernelbench-host-eager
}

test_the_type_is_that_of_the_script_that_wrote_the_file() {
	cp -r "$FIXTURES/bench" bench
	mkdir bench/scripts bench/results/timing/{Local,Rented}
	printf '%s\n' 'def record(precision: str="fp32"): ...' 'if __name__ == "__main__":' '    record(precision="bf16")' \
		>bench/scripts/generate_baseline_time.py
	touch bench/scripts/generate_baseline_time_modal.py
	jq -c . "bench/$TIMINGS" >"bench/${TIMINGS/Host/Local}"
	jq --indent 4 . "bench/$TIMINGS" >"bench/${TIMINGS/Host/Rented}"
	commit bench
	exits 0 imported "bench/${TIMINGS/Host/Local}" --only 12
	has err 'times in bf16 at commit'
	described "$(cat out)" '.workload.dtype == "bf16" and (.inferred.workload | contains("generate_baseline_time.py"))'
	exits 0 imported "bench/${TIMINGS/Host/Local}" --only 12 --dtype fp32
	lacks err bf16
	described "$(cat out)" '.workload.dtype == "fp32"'
	exits 0 imported "bench/${TIMINGS/Host/Rented}" --only 12
	has err 'give --dtype bf16'
	described "$(cat out)" '.workload.dtype == "fp32"'
	exits 0 imported "bench/$TIMINGS" --only 12
	lacks err bf16
	described "$(cat out)" '.workload.dtype == "fp32"'
}

test_only_picks_entries() {
	picked() {
		imported "$FIXTURES/bench/$TIMINGS" "$@" 2>/dev/null | sed 's/.*eager-\(.*\)-.*/\1/' | xargs
	}
	equal "$(picked --only level1)" 'level1-1_linear level1-12_add'
	equal "$(picked --only level1/1)" level1-1_linear
	equal "$(picked --only 1)" 'level1-1_linear level2-1_small'
	equal "$(picked --only '*Add*' --only level2/1_Small.py)" 'level1-12_add level2-1_small'
	refuses 2 '--only picks none of its 4 results' imported "$FIXTURES/bench/$TIMINGS" --only level3
}

test_a_file_that_no_commit_vouches_for_gives_no_sources() {
	cp "$FIXTURES/bench/$TIMINGS" "$HOME/copy.json"
	exits 0 imported "$HOME/copy.json" --only level1/12
	has err 'so the bundles have no sources'
	described "$(cat out)" '.pins == [] and .recipe == null and .name == "kernelbench-unknown-copy-level1-12_add"'
	exits 0 kbundle show bundles
	has out 'observed     unknown'
	follows_schemas bundles/*
	cp -r "$FIXTURES/bench" bench
	cp -r bench/results/timing/{Host,Mine}
	exits 0 imported "bench/${TIMINGS/Host/Mine}" --only level1/12
	has err 'is not committed'
	described "$(cat out)" '.pins == []'
	sed -i 's/35\.4/35.5/' "bench/$TIMINGS"
	exits 1 imported "bench/$TIMINGS"
	has err 'level1/12_Add.py: the figures differ from every committed version' '2 imported, 1 refused'
}

test_impossible_summaries_are_refused_and_noisy_ones_warned_of() {
	cat >file.json <<-END
		{"level1": {
		  "1_rounded.py": $(summary 10.0 0.0001 9.99 10.0), "2_mean.py": $(summary 9.9 0.1 10.1 11.0),
		  "3_small.py": $(summary 10.0 0.01 9.0 11.0), "4_large.py": $(summary 10.0 1.2 9.0 11.0),
		  "5_noisy.py": $(summary 1.0 0.3 0.9 3.9), "6_text.py": $(summary '"1"' 0 1 1), "7_zero.py": $(summary 0 0 0 0),
		  "8_bare.py": {"mean": 1.5}
		}, "notes": 1}
	END
	exits 1 imported file.json
	has err '2_mean.py: the summary is impossible: the mean is not between' '3 imported, 6 refused' \
		'3_small.py: the summary is impossible: the standard deviation is too small' \
		'4_large.py: the summary is impossible: the standard deviation is too large' \
		'6_text.py: mean: expected a number' '7_zero.py: the summary is impossible' 'notes: expected a level' \
		'5_noisy.py: too noisy ever to be reproduced within 5% by 5 launches; it needs a --margin of at least 0.072'
	equal "$(grep -c 'too noisy' err)" 1
	edit file.json 'del(.notes)'
	exits 0 imported file.json --only 5 --margin 0.072
	lacks err 'too noisy'
	described "$(cat out)" '.protocol.margin == 0.072'
	untar "$(cat out)" lie
	edit lie/data/record.json '.run.spec.timing.latencyNs.mean = 800000'
	edit lie/data/bundle.json '.halfUnitNs = 500'
	resign lie
	exits 1 kbundle verify -p "$PUB" lie
	has err 'the summary is impossible'
	head -c 100 file.json >cut.json
	refuses 2 'the text is cut short' imported cut.json
}

test_all_published_baselines_import_and_verify() {
	needs data
	exits 0 imported "$DATA"/kernelbench/*/*.json
	has err '1000 imported, 0 refused'
	exits 0 kbundle verify --json -p "$PUB" bundles
	equal "$(jq -r .id out | sort -u | wc -l)" 1000
	exits 0 kbundle show --json bundles/kernelbench-h100_pcie_lambdalabs-inductor-default-level3-49_*
	holds out '.timing.meanNs == 2660000 and .timing.stdNs == 12500 and .device == "NVIDIA H100 PCIe"'
}

test_two_commits_have_a_known_protocol_which_the_published_bundles_carry() {
	exits 0 "$BUILD/tests/probe" preset <<-END
		129232ea3c4cfa05c2dd5473bdb935d6246dc84b
		1f8d20fa06357a9c343f4508887b6da22f114752
		$(git -C "$FIXTURES/bench" rev-parse timed)
	END
	equal "$(xargs <out)" 'kernelbench-2025-07 2.5.0 12.4 kernelbench-2025-12 2.9.0 12.8 none'
	for b in "$TOP"/bundles/kernelbench/*.tar; do
		name=$(member "$b" data/bundle.json | jq -r '.inferred.protocol | sub(",.*"; "")')
		named=$(imported "$FIXTURES/bench/$TIMINGS" --only level1/1 --protocol "$name")
		described "$b" ".protocol == $(member "$named" data/bundle.json | jq .protocol)"
		equal "$(tar -tf "$b" | grep -c /data/)" 3
	done
}

run_tests
