#!/usr/bin/env bash
# A real Slurm of two nodes, in namespaces of its own: nothing else can reach it, and it ends with the suite.
isolate=(unshare --net --uts --pid --fork --kill-child --mount-proc)
if [ -z "${ISOLATED-}" ] && [ "$(id -u)" = 0 ] && "${isolate[@]}" true 2>/dev/null; then
	ISOLATED=yes exec "${isolate[@]}" bash "$0"
fi
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/paper.sh
. "$TOP/tests/paper.sh"

PATH=$PATH:/usr/sbin:/sbin
export SLURM_CONF=$FIXTURES/slurm.conf

are_idle() {
	[ "$(sinfo --noheader --partition=main --states=idle --format=%D)" = 2 ]
}

start_slurm() {
	# Slurm resolves no address unless there is one besides the loopback.
	hostname localhost
	ip link set lo up
	ip link add near type veth peer name far
	ip address add 192.0.2.1/24 dev near
	ip link set near up
	mkdir state spool-one spool-two
	cat >"$SLURM_CONF" <<-END
		ClusterName=test
		SlurmctldHost=localhost(127.0.0.1)
		AuthType=auth/none
		CredType=cred/none
		ProctrackType=proctrack/linuxproc
		MpiDefault=none
		MailProg=/bin/true
		SchedulerParameters=batch_sched_delay=0,sched_interval=1
		JobCompType=jobcomp/filetxt
		JobCompLoc=$PWD/jobs
		StateSaveLocation=$PWD/state
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/%n.pid
		SlurmdSpoolDir=$PWD/spool-%n
		NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=6821 CPUs=1
		NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=6822 CPUs=1
		PartitionName=main Nodes=ALL Default=YES State=UP
	END
	slurmctld -D >controller.log 2>&1 &
	slurmd -D -N one >one.log 2>&1 &
	slurmd -D -N two >two.log 2>&1 &
	await are_idle
}

fixtures() {
	[ -n "${ISOLATED-}" ] || skip 'Slurm needs root, and namespaces of its own'
	needs slurmctld slurmd sbatch ip
	make_paper
	start_slurm
}

is_queue_empty() {
	[ -z "$(squeue --noheader)" ]
}

# usage: in_background OPTION...
# Sets $job to Slurm's id for it. A shell starts such a command with SIGINT ignored.
in_background() {
	env --default-signal=INT kbundle rerun "$PAPER" -p "$PUB" --mount "$PACE" "${SANDBOX[@]}" --slurm -o review "$@" \
		>out 2>err &
	await grep -q 'as Slurm job' err
	job=$(sed -n 's/.*as Slurm job //p' err)
}

test_an_array_runs_with_the_users_options_and_gives_one_attestation() {
	usual_pace
	review 0 --slurm --sbatch '--job-name=my review' --sbatch=--time=5 -o "it's a \$folder" --no-sandbox -s "$KEY"
	has err 'submitted 6 tasks'
	has out 'Table 2: paper 1.82x, here 1.82x (1.80 to 1.84), holds' '9 reproduced'
	equal "$(grep -E '^(ours|base) 20' "$PACE/log" | cut -c 1 | xargs)" 'o b o b o b o b o b'
	equal "$(find it* -mindepth 1 | wc -l)" 1
	exits 0 kbundle verify it* -p "$PUB"
	has out '9, each checked'
	await is_queue_empty
	equal "$(grep -cE 'Name=my review JobState=COMPLETED .*TimeLimit=5 .*NodeCnt=1 ' "$FIXTURES/jobs")" 6
	has "$FIXTURES/jobs" NodeList=one NodeList=two
}

test_a_lost_job_is_listed_and_submitted_again() {
	local status=0
	usual_pace
	in_background --sbatch=--hold --claim 'Figure 3'
	scancel "${job}_1"
	scontrol release "${job}_0,${job}_2"
	wait $! || status=$?
	equal $status 2
	has err 'lost: the job for sweep-ours-n20'
	has out '2 left to do' 'not rerun'
	review 0 --slurm -o review --claim 'Figure 3'
	has err '2 of 3 tasks were done before' 'submitted 1 task as'
	has out 'Figure 3: paper 1.82x, here 1.82x'
}

test_a_budget_leaves_the_array_queued_and_Ctrl_C_cancels_it() {
	usual_pace
	review 2 --slurm -o review --claim 'Table 2' --sbatch=--hold --budget 0.1s
	has err 'goes on, and the same command gathers it'
	scontrol release "$(squeue --noheader --format=%F)"
	review 0 --slurm -o review --claim 'Table 2'
	lacks err submitted\ 1
	await is_queue_empty
	rm err
	in_background --sbatch=--hold
	kill -INT $!
	exits 130 wait $!
	is_queue_empty
}

# Naming a cluster needs Slurm's database, so the site's wrappers take that option off again.
test_a_site_s_banner_and_a_cluster_s_name_do_not_lose_the_job() {
	usual_pace
	file site/sbatch '#!/bin/sh' 'printf "2026 maintenance: 12 nodes are down\n\n"' "$(command -v sbatch) \"\$@\" | sed 's/\$/;other/'" 'echo 5 jobs left'
	for name in squeue scancel; do
		# shellcheck disable=SC2016 # for the wrapper
		file site/$name '#!/bin/bash' '[[ " $* " = *" --clusters=other "* ]] || exit 0' 'echo "CLUSTER: other"' \
			"exec $(command -v $name)"' $(printf "%s\n" "$@" | grep -v ^--clusters=)'
	done
	chmod +x site/*
	PATH=$PWD/site:$PATH review 2 --slurm -o review --claim 'Table 2' --sbatch=--hold --budget 0.1s
	has err "as Slurm job $(squeue --noheader --format=%F) on other"
	rm err
	PATH=$PWD/site:$PATH env --default-signal=INT kbundle rerun "$PAPER" -p "$PUB" --mount "$PACE" "${SANDBOX[@]}" --slurm -o second \
		--claim 'Table 2' --sbatch=--hold >out 2>err &
	await grep -q 'as Slurm job' err
	kill -INT $!
	exits 130 wait $!
	scontrol release "$(squeue --noheader --format=%F)"
	PATH=$PWD/site:$PATH review 0 --slurm -o review --claim 'Table 2'
	lacks err submitted\ 1
	await is_queue_empty
}

test_what_Slurm_refuses_is_passed_on() {
	review 2 --slurm -o review --sbatch=--partition=absent
	has err 'sbatch' 'absent'
	is_empty review
	review 2 --slurm
	has err '--slurm needs -o'
}

run_tests
