# shellcheck shell=bash
# For suites that use PyTorch. PYTHON names another interpreter than the one that ./bootstrap check-all chose.

PYTHON=${PYTHON:-$(cat "$TOP/build/torch-python" 2>/dev/null)}
PROBLEMS=$TOP/tests/kernels/pytorch
QUICK=(--launches 1 --warmup 1 --samples 2)
export QUICK

needs_torch() {
	[ -x "$PYTHON" ] || skip './bootstrap check-all has not installed PyTorch'
}

# usage: needs_module NAME
needs_module() {
	"$PYTHON" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$1" ||
		skip "this Python has no $1"
}

# usage: environment FOLDER [LINE...]
# A virtual environment that borrows the packages of $PYTHON, and runs the lines at start-up.
environment() {
	"$PYTHON" -m venv --without-pip "$1"
	{
		"$PYTHON" -c 'import sys; print(*(path for path in sys.path if path.endswith("-packages")), sep="\n")'
		printf '%s\n' "${@:2}"
	} >"$(packages_of "$1")/tests.pth"
}

packages_of() {
	"$1/bin/python3" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

# Make ./simulated, an environment whose torch.cuda follows the simulated machine.
simulated_python() {
	environment simulated 'import simulated_cuda'
	cp "$TOP/tests/simgpu/simulated_cuda.py" "$(packages_of simulated)"
	PYTHON=$PWD/simulated/bin/python3
}

# usage: timed PROBLEM [OPTION...]
timed() {
	bundle "$@" --python "$PYTHON"
}

# usage: retimed BUNDLE [OPTION...]
retimed() {
	kbundle rerun -p "$PUB" --python "$PYTHON" "$@"
}

# usage: problem_repo FOLDER
problem_repo() {
	mkdir -p "$1"
	cp "$PROBLEMS"/*.py "$1"
	chmod u+w "$1"/*
	commit "$1"
}

# usage: candidate FILE BODY [HEAD]
# A ModelNew for linear.py whose forward has `x`, `rows`, and the right outputs as `y` and `n`.
candidate() {
	mkdir -p "$(dirname "$1")"
	cat >"$1" <<-END
		${3-}
		class ModelNew(Model):
		    def forward(self, x, scale, rows):
		        y, n = super().forward(x, scale, rows)
		        $2
	END
}

# usage: calls BUNDLE
# What the last launch did after moving its tensors, on one line.
calls() {
	member "$1" "data/logs/launch-$(member "$1" data/bundle.json | jq .protocol.launches).log" | sed -n 's/^sim: //p' |
		sed '/^to cuda$/d; s/ 268435456$//' | xargs
}

# KernelBench's layout

# usage: summary MEAN STD MIN MAX [HARDWARE]
summary() {
	printf '{"mean": %s, "std": %s, "min": %s, "max": %s, "num_trials": 100, "hardware": "%s", "device": "cuda:0"}' \
		"$1" "$2" "$3" "$4" "${5-NVIDIA H100 80GB HBM3}"
}

TIMINGS=results/timing/Host/baseline_time_torch.json
export TIMINGS

# usage: bench_repo FOLDER
# The tag "timed" wrote the timing files, and problem 12 has changed since.
bench_repo() {
	mkdir -p "$1"/KernelBench/level{1,2} "$1/${TIMINGS%/*}"
	cat "$PROBLEMS/linear.py" >"$1/KernelBench/level1/1_Linear.py"
	sed 's/^SIZE = .*/SIZE = 12/' "$PROBLEMS/add.py" >"$1/KernelBench/level1/12_Add.py"
	sed 's/^SIZE = .*/SIZE = 3/' "$PROBLEMS/add.py" >"$1/KernelBench/level2/1_Small.py"
	echo 'Terms of the tests.' >"$1/LICENSE"
	echo 'runs/' >"$1/.gitignore"
	commit "$1"
	cat >"$1/$TIMINGS" <<-END
		{
		  "level1": {"1_Linear.py": $(summary 2.66 0.0125 2.65 2.73), "12_Add.py": $(summary 35.4 0.517 34.8 38.4)},
		  "level2": {"1_Small.py": $(summary 0.953 0.036 0.941 1.27), "2_Failed.py": null}
		}
	END
	cp "$1/$TIMINGS" "$1/${TIMINGS%.json}_compile_aot_eager_default.json"
	GIT_COMMITTER_DATE=2021-02-03T04:05:06Z commit "$1"
	git -C "$1" tag timed
	sed -i 's/^SIZE = .*/SIZE = 13/' "$1/KernelBench/level1/12_Add.py"
	commit "$1"
	git -C "$1" remote add origin https://example.org/bench.git
}
