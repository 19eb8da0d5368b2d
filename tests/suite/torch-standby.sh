#!/usr/bin/env bash
# Launches get ready side by side, and are timed one at a time.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/torch.sh
. "$TOP/tests/torch.sh"
# shellcheck source=tests/simgpu/lib.sh
. "$TOP/tests/simgpu/lib.sh"

AHEAD='load call load load call call'
IN_TURN='load call load call load call'

fixtures() {
	needs_torch
	[ "$(nproc)" -ge 2 ] || skip 'there is only one core'
}

# usage: traced [LINE...]
# A problem in ./repo whose processes note what they do in one file, which all of a run share as they do TMPDIR.
traced() {
	mkdir -p repo
	cat >repo/traced.py <<-'END'
		import os, pathlib, time, torch
		TRACE = pathlib.Path(os.environ["TMPDIR"], "trace")
		LAUNCH = int(os.environ["KBUNDLE_LAUNCH"])
		noted = set()
		def note(event):
		    if event not in noted:
		        noted.add(event)
		        with TRACE.open("a") as file:
		            file.write(f"{event} {os.getpid()}\n")
		        print("trace:", *TRACE.read_text().split()[::2])
		def on_call(): pass
		class Model(torch.nn.Module):
		    def forward(self, x):
		        note("call")
		        on_call()
		        return x + 1
		def get_inputs(): return [torch.rand(2)]
		def get_init_inputs(): return []
		note("load")
	END
	printf '%s\n' "$@" >>repo/traced.py
	commit repo
}

# usage: trace_of [OPTION...]
# Run two launches, and print the whole trace.
trace_of() {
	b=$(timed repo/traced.py --launches 2 --warmup 1 --samples 2 "$@")
	member "$b" data/logs/launch-2.log | sed -n 's/^trace: //p' | tail -n 1
}

test_launches_load_ahead_and_are_stopped_while_another_is_timed() {
	traced 'def on_call():' \
		'    others = {pid for pid in TRACE.read_text().split()[1::2] if int(pid) != os.getpid()}' \
		'    stats = [pathlib.Path("/proc", pid, "stat") for pid in others]' \
		'    print("others:", [stat.read_text().rpartition(")")[2].split()[0] for stat in stats if stat.exists()])'
	equal "$(trace_of --no-sandbox)" "$AHEAD"
	equal "$(member bundles/*.tar data/logs/launch-1.log | grep others | sort -u)" "others: ['T']"
	equal "$(member bundles/*.tar data/logs/launch-2.log | grep others | sort -u)" 'others: []'
}

# The clock moves by 10 ms whenever it is read, and by the given seconds while the process waits.
test_a_launch_on_the_CPU_keeps_its_core_busy_after_waiting() {
	cat >wake.py <<-'END'
		import types
		from kbundle_torch import turn
		def busy_ms(device, waited_s):
		    clock = types.SimpleNamespace(ms=0)
		    def monotonic():
		        clock.ms += 10
		        return clock.ms / 1000
		    def read(*_):
		        clock.ms += 1000 * waited_s
		        return b"G"
		    turn.monotonic, turn.holds_gpu = monotonic, lambda _: False
		    turn.os = types.SimpleNamespace(read=read, write=lambda *_: 1, set_inheritable=lambda *_: None)
		    launch = turn.Turn(device)
		    launch.wait()
		    start = clock.ms
		    launch.wake_up()
		    return clock.ms - start
		assert 100 <= busy_ms("cpu", 5) <= 110
		assert busy_ms("cpu", 0) <= 20
		assert busy_ms("cuda", 5) == 0
	END
	PYTHONPATH=$TOP/src/runner/torch/harness python3 -B wake.py
}

test_no_launch_has_tensors_on_the_GPU_before_its_turn() {
	machine "$SXM" 'kernel_ns 100000'
	simulated_python
	traced 'real_to = torch.Tensor.to' 'def to(tensor, *arguments, **keywords):' \
		'    if "cuda" in str([arguments, keywords]): note("gpu")' \
		'    return real_to(tensor, *arguments, **keywords)' 'torch.Tensor.to = to'
	equal "$(trace_of)" 'load gpu call load load gpu call gpu call'
	echo 'def get_inputs(): return [torch.rand(2).to("cuda")]' >>repo/traced.py
	commit repo
	equal "$(trace_of)" 'load gpu call load gpu call load gpu call'
}

test_a_candidate_is_loaded_only_in_its_turn() {
	traced
	printf 'note("candidate")\nclass ModelNew(Model): pass\n' >repo/new.py
	commit repo
	equal "$(trace_of --candidate repo/new.py)" 'load call load candidate call load load candidate call candidate call'
}

test_launches_load_in_turn_if_the_problem_writes_files_or_memory_is_short() {
	traced
	equal "$(trace_of --max-memory 2G)" "$IN_TURN"
	traced 'pathlib.Path("dataset").write_text("made on the way")'
	equal "$(trace_of)" "$IN_TURN"
}

test_a_model_that_the_compiler_leaves_eager_is_never_called_beside_another() {
	traced 'def on_call(): print("trace:", *TRACE.read_text().split()[::2])' \
		'Model.forward = torch.compiler.disable(Model.forward)'
	b=$(timed repo/traced.py --compile --launches 2 --warmup 1 --samples 2)
	equal "$(member "$b" data/logs/launch-1.log | sed -n 's/^trace: //p' | tail -n 1)" 'load call load call'
}

test_a_launch_that_fails_or_takes_the_GPU_before_its_turn_is_started_again_alone() {
	machine "$SXM" 'kernel_ns 100000'
	simulated_python
	traced 'if TRACE.read_text().count("call") == 1 and LAUNCH == 1: os._exit(9)' \
		'if TRACE.read_text().count("call") == 1: torch.rand(1).to("cuda")'
	equal "$(trace_of)" 'load call load load load call load call'
}

test_a_long_step_shows_its_phase_and_an_interruption_ends_every_process() {
	local status=0 pid
	traced 'def on_call():' '    if TRACE.read_text().count("call") == 2: time.sleep(600)'
	mkdir scratch
	TMPDIR=$PWD/scratch "$BUILD/kbundle" run repo/traced.py --python "$PYTHON" --no-sandbox -s "$KEY" -o bundles 2>err &
	until grep -qE 'launch 1: warming up and taking samples, [0-9]+ s so far' err; do
		kill -0 $!
		sleep 0.2
	done
	cut -d ' ' -f 2 scratch/*/work/build/tmp/trace | sort -u >pids
	kill -TERM $!
	wait $! || status=$?
	equal $status 143
	[ "$(wc -l <pids)" -ge 4 ]
	while read -r pid; do
		[ ! -e "/proc/$pid" ]
	done <pids
	is_empty scratch
	is_empty bundles
}

run_tests
