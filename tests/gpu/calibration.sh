# shellcheck shell=sh disable=SC2154 # check sets the variables
# The calibration's part of check. The program that is timed does nothing, so this needs only the driver.

# usage: figure KEY FILE
# The number under a key in kbundle's JSON.
figure() {
	sed -n "s/.*\"$1\": *\([0-9][0-9.e+-]*\).*/\1/p" "$2" | head -n 1
}

# usage: within TITLE VALUE LOW HIGH
within() {
	if awk "BEGIN { exit !(${2:-0} >= $3 && ${2:-0} <= $4) }"; then
		pass "$1: $2"
	else
		flunk "$1: ${2:-unknown}, and not from $3 to $4"
	fi
}

# usage: share_of_peak KEY PEAK_KEY
share_of_peak() {
	awk -v rate="$(figure "$1" "$scratch/described")" -v peak="$(figure "$2" "$scratch/described")" \
		'BEGIN { if (peak > 0) printf "%.3f", rate / peak }'
}

check_calibration() {
	mkdir -p "$scratch/idle"
	cat >"$scratch/idle/kbundle.json" <<-END
		{
		  "name": "calibration",
		  "sources": ["kbundle.json"],
		  "protocol": {"launches": 3},
		  "command": {"run": ["echo", "1"], "unit": "ns"}
		}
	END
	before=$(date +%s%N)
	run 'calibrate' 0 "$out" "$scratch/idle" || return
	say "that took $((($(date +%s%N) - before) / 1000000)) ms, with two calibrations and three empty launches"
	bundle=$(cat "$scratch/out")
	id=$(sed -n 's/^kbundle: id //p' "$scratch/err")
	step 'show the calibration' 0 show "$bundle" && grep -E '^  (device|calibration|caution)' "$scratch/out"
	tar -xOf "$bundle" --wildcards '*/data/bundle.json' >"$scratch/described"
	within "the copy's share of the peak" "$(share_of_peak bytesPerSecond peakBytesPerSecond)" 0.4 1.05
	within "the arithmetic's share of the peak" "$(share_of_peak flopsPerSecond peakFlopsPerSecond)" 0.4 1.05
	within 'the launch latency in ns' "$(figure latencyNs "$scratch/described")" 500 50000
	step 'calibrate again' '0 6' rerun "$bundle" --id "$id" --json -o "$out" ${sandbox:+"$sandbox"} || return
	within 'the copy, over the first time' "$(figure bandwidth "$scratch/out")" 0.97 1.03
	within 'the arithmetic, over the first time' "$(figure arithmetic "$scratch/out")" 0.97 1.03
	say "the launch latency, over the first time: $(figure latency "$scratch/out")"
}
