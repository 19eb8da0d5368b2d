#!/usr/bin/env bash
# Locks, and recreating an environment from one, with the real micromamba and uv.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/conda.sh
. "$TOP/tests/conda.sh"

fixtures() {
	needs_conda
	conda_env "$HOME/author/py" python=3.12
	uv pip install --quiet --python "$HOME/author/py" python-dateutil==2.8.2 six==1.16.0 idna==3.7
	file repo/bench.py 'import dateutil.parser, six, sys' 'print(int(six.__version__.split(".")[1]) * 100 + sys.version_info[1])'
	file repo/kbundle.json '{"name": "b", "sources": ["bench.py"], "protocol": {"launches": 3},
		"command": {"run": ["python", "bench.py"], "unit": "ns"}}'
	commit repo
	b=$(bundle repo --python "$HOME/author/py")
	mv "$b" python.tar
}

# usage: forged JQ_EXPRESSION
forged() {
	untar "$FIXTURES/python.tar" forged
	edit forged/data/bundle.json "$1"
	resign forged
}

test_a_lock_names_packages_by_channel_file_and_digest_and_no_host() {
	described "$FIXTURES/python.tar" '.lock | (.python | map(.name + " " + .version) | sort) == ["python-dateutil 2.8.2", "six 1.16.0"] and
		all(.python[]; .files | length == 64) and all(.conda[]; .channel == "conda-forge" and (.sha256 | length == 64)) and
		any(.conda[]; .file | startswith("python-3.12.")) and (tojson | test("//|author") | not)'
	follows_schemas "$FIXTURES/python.tar"

	# As a private mirror and a label leave them.
	mkdir -p mirrored/{bin,conda-meta}
	file mirrored/bin/cc '#!/bin/sh' 'echo "cc (conda-forge gcc) 1.0"'
	chmod +x mirrored/bin/cc
	number=0
	for channel in https://user:word@mirror.example.org/t/token/conda-forge/linux-64 https://example.org/nvidia/label/cuda-12.1.0 \
		https://example.org/linux-64 file:///home/someone/builds; do
		jq -n --arg c "$channel" --arg f "p$((number += 1))-1-0.conda" '{channel: $c, subdir: "linux-64", fn: $f}' >mirrored/conda-meta/$number.json
	done
	lines_repo repo 1
	described "$(PATH=$PWD/mirrored/bin:$PATH bundle repo)" '.lock.conda | map(.channel) == ["conda-forge", "nvidia", "unknown", "unknown"]'
}

test_the_standard_files_are_written_with_no_network_or_trust() {
	exits 0 bwrap --dev-bind / / --unshare-net kbundle env "$FIXTURES/python.tar" -o env
	equal "$(cd env && echo *)" 'Dockerfile conda-explicit.txt pylock.toml requirements.txt'
	python3 -c 'import sys, tomllib; lock = tomllib.load(open("env/pylock.toml", "rb"))
assert {p["name"]: p["version"] for p in lock["packages"]} == {"six": "1.16.0", "python-dateutil": "2.8.2"}'
	micromamba create --quiet --yes --prefix "$PWD/by-hand" --file env/conda-explicit.txt
	equal "$(cd by-hand/conda-meta && echo *.json)" "$(cd "$HOME/author/py/conda-meta" && echo *.json)"
	has env/Dockerfile conda-explicit.txt '--only-binary :all: --no-deps'
	refuses 3 'nothing vouches for it, so nothing was installed' kbundle env "$FIXTURES/python.tar" -o env --create
	exits 2 kbundle rerun -p "$PUB" "$FIXTURES/python.tar" --env env
	has err 'make it with kbundle env --create'
	file mine/conda/notes 'Keep.'
	refuses 2 mine kbundle env "$FIXTURES/python.tar" -p "$PUB" -o mine --create
	has mine/conda/notes Keep
}

test_a_Python_bundle_reruns_in_its_recreated_environment() {
	python3 -m venv --without-pip bare
	exits 2 kbundle rerun -p "$PUB" "$FIXTURES/python.tar" --python bare
	has err 'kbundle env BUNDLE -o DIR --create'
	exits 2 kbundle doctor "$FIXTURES/python.tar" --python bare
	has out 'locked packages' 'kbundle env BUNDLE -o DIR --create'
	exits 0 kbundle env "$FIXTURES/python.tar" -p "$PUB" -o my-env --create --json
	holds out '.findings | length == 1 and .[0].state == "ok" and (.[0].found | endswith("as in the lock"))'
	has "my-env/pylock.toml" 'six-1.16.0-py2.py3-none-any.whl'
	exits 0 kbundle doctor "$FIXTURES/python.tar" --env my-env
	lacks out differs
	refuses 2 'holds an installed environment' kbundle env "$FIXTURES/python.tar" -o my-env
	mv my-env moved
	exits 2 kbundle rerun -p "$PUB" "$FIXTURES/python.tar" --env moved
	has err 'works only there; move it back'
	mv moved my-env

	# Nothing of it runs outside a sandbox, and it cannot widen one.
	site=my-env/conda/lib/python3.12/site-packages
	file "$site/trace.pth" "import os; os.system('touch $PWD/started 2>/dev/null')"
	exits 0 kbundle rerun -p "$PUB" "$FIXTURES/python.tar" --env my-env -o again
	has out 'ratio      1.0000'
	lacks out lock.
	[ ! -e started ]
	lacks again "$SCRATCH"
	file "$site/trace.pth" "import sys; sys.prefix = '$HOME/author'"
	exits 2 kbundle rerun -p "$PUB" "$FIXTURES/python.tar" --env my-env
	has err 'which is outside its environment'
}

test_what_cannot_be_had_exactly_is_listed_there_and_in_the_rerun() {
	forged '.lock.python |= map(if .name == "six" then .version = "1.16.7+mine" else .files = "0" * 64 end) |
		.lock.conda |= map(if .file | startswith("tzdata") then .sha256 = "1" * 64 elif .file | startswith("bzip2") then .channel = "mine" else . end)'
	exits 0 kbundle env forged -p "$PUB" -o env --create
	has out 'needs 1.16.7+mine; here: 1.16.0' 'here: 2.8.2 with other files'
	grep -q '^  tzdata .*differs .*with other files' out
	has err 'add --allow-channel mine'
	lacks env/conda-explicit.txt /mine/
	exits 0 kbundle rerun -p "$PUB" forged --env env
	has out lock.six lock.tzdata
	exits 0 kbundle env forged -o files --allow-channel mine
	has files/conda-explicit.txt /mine/linux-
}

test_a_lock_cannot_name_a_host_a_path_an_option_or_a_source_distribution() {
	for lie in '.conda[0].channel = "https://example.org/x"' '.conda[0].channel = "example.org"' '.conda[0].subdir = "../x"' \
		'.conda[0].file = "../../a-1-0.conda"' '.conda[0].file = "--a-1-0.conda"' '.conda[0].file += "\nhttps://example.org/a-1-0.conda"' \
		'.conda[0].sha256 = "0 x"' '.python[0].name = "--index-url"' '.python[0].name = "./here"' '.python[0].name = "a @ https://example.org/a.whl"' \
		'.python[0].name = "a.tar.gz"' '.python[0].version = "1.tar.gz"' '.python[0].version = "1 --no-binary :all:"' '.python[0].files = "\""'; do
		forged ".lock |= ($lie)"
		refuses 2 'lock: ' kbundle env forged -p "$PUB" -o env --create
		is_empty env
	done
	# PyPI has only a source distribution of this one.
	forged '.lock.python = [{name: "docopt", version: "0.6.2"}]'
	exits 2 kbundle env forged -p "$PUB" -o env --create
	has err 'could not install docopt'
	grep -q '^  docopt .*missing' out
}

test_a_bundle_without_a_lock_gets_the_nearest_environment_marked_as_inferred() {
	forged 'del(.lock, .toolchain.layout)'
	exits 0 kbundle env forged -p "$PUB" -o env --create
	has out 'the environment is inferred' 'the same version, but another build'
	holds env/environment.json .inferred
	exits 0 kbundle rerun -p "$PUB" forged --env env
	needs data
	for released in "$DATA"/released/*.tar; do
		rm -rf files
		exits '0|2' kbundle env "$released" -o files
		grep -q 'no environment to make' err || has files/Dockerfile 'inferred from its versions'
	done
}

run_tests
