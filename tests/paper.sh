# shellcheck shell=bash
# For suites about collections: a paper whose timings come from files that a test can change before a rerun.

PACE=$SCRATCH/pace
RUNS=$FIXTURES/bundles
PAPER=$FIXTURES/paper.tar
export RUNS

# usage: pace IMPLEMENTATION NS...
# Its time for each unit of n, by launch. Each argument may instead be "wrong" or "hang".
pace() {
	mkdir -p "$PACE"
	echo "${*:2}" >"$PACE/$1"
}

usual_pace() {
	pace ours 1000 1010 990 1005 995
	pace base 1820 1830 1800 1835 1815
	pace same 1004 1012 993 1001 998
	rm -f "$PACE/log"
}

# usage: paper_repo [JQ_EXPRESSION]
# Without the sandbox, each launch adds a line to $PACE/log.
paper_repo() {
	usual_pace
	mkdir -p repo
	cat >repo/bench.sh <<-END
		#!/bin/sh
		echo "\$1 \$2 \$KBUNDLE_LAUNCH" 2>/dev/null >>$PACE/log
		: >timed
		! grep -q hang $PACE/"\$1" || exec sleep 600
		awk -v n="\$2" -v at="\$KBUNDLE_LAUNCH" '{ for (i = -2; i <= 2; i++) print n * \$(at % 5 + 1) + i * n }' $PACE/"\$1"
	END
	chmod +x repo/bench.sh
	jq -n --arg pace "$PACE" '{
		name: "sweep", title: "A sweep", authors: ["Example Lab"], license: "MIT", sources: ["bench.sh"],
		command: {run: ["./bench.sh", "ours", "{n}"], freshSeed: false},
		matrix: {axes: {n: [10, 20, 40]}, implementations: (["ours", "base", "same"] | map({key: ., value: {command:
			{run: ["./bench.sh", ., "{n}"], check: ["sh", "-c", "[ -e timed ] && ! grep -q wrong \($pace)/\(.)"]}}}) | from_entries)}
	}' >repo/kbundle.json
	change repo "${1-.}"
}

# usage: collect BUNDLES CLAIMS_AS_JQ [OPTION...]
# Print the new collection's path.
collect() {
	jq -n "$2" >claims.json
	kbundle collect "$1" --claims claims.json -s "$KEY" -o "$PWD/collected" "${@:3}"
}

# As a fixture, this makes $RUNS and $PAPER.
make_paper() {
	paper_repo
	bundle repo --mount "$PACE" --device cpu
	cp "$(collect bundles '{name: "paper", title: "Faster sweeps", claims: [
		{label: "Table 2", implementation: "ours", baseline: "base", axes: {n: 20}, atLeast: 1.8},
		{label: "Figure 3", implementation: "ours", baseline: "base", atLeast: 1.5}]}')" "$PAPER"
}

# usage: review STATUS [OPTION...]
review() {
	exits "$1" kbundle rerun "$PAPER" --id "$(id_of "$PAPER")" --mount "$PACE" "${@:2}"
}

# usage: await COMMAND...
await() {
	local tries=1200
	until "$@"; do
		[ $((tries -= 1)) != 0 ] || fail "waited two minutes for: $*"
		sleep 0.1
	done
}

# Text that some format would take for markup.
export NASTY='=100% of_it \input{/etc/passwd} <script>alert("x")</script> & $#~^ {, é'

# Print the path of a collection with that text wherever an author can put it.
nasty_paper() {
	paper_repo '.title = env.NASTY | .authors = [env.NASTY, "Lab, Example"] | .license = env.NASTY |
		.workload.name = env.NASTY | .matrix.axes.n = [10] | .sources += ["page.html"]'
	echo "</pre>$NASTY" >repo/page.html
	commit repo
	bundle repo --mount "$PACE" >/dev/null
	collect bundles '{title: env.NASTY, claims: [{label: env.NASTY, implementation: "ours", baseline: "base", atLeast: 1}]}'
}
