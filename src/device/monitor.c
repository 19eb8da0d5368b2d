#include "device/monitor.h"

#include "base/error.h"
#include "device/nvml.h"
#include "process/child.h"
#include "process/descendants.h"
#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHANNEL = 3, PERIOD_MS = 100, PATIENCE_S = 30, PROCESSES_MAX = 256, REASON_IDLE = 1 };
enum { BEGIN = 'b', END = 'e' };

/* Over several readings. What none of them gave is NaN. */
typedef struct {
	double sm_low, sm_high, memory_high, power_limit_low, temperature_high, ecc, mig, reasons, others;
} summary;

static const summary unknown = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

typedef struct {
	kb_nvml nvml;
	kb_nvml_gpu gpu;
	pid_t parent;
	summary seen;
} watcher;

/* In a container NVML's ids are the host's, so the launch may not be recognised; it is then taken to be one of them. */
static double count_others(bool *has_gone, const watcher *self, bool is_launching)
{
	/* With room to spare, should a driver's entries be larger than those of the header. */
	static unsigned long long entries[PROCESSES_MAX * 4];
	unsigned count = PROCESSES_MAX, own = 0, id;
	int code = self->nvml.processes != NULL ? self->nvml.processes(self->gpu.device, &count, entries) : -1;

	*has_gone = false;
	if (code != 0 && code != KB_NVML_INSUFFICIENT_SIZE)
		return NAN;
	for (unsigned i = 0; code == 0 && is_launching && i < count && i < PROCESSES_MAX; i++) {
		memcpy(&id, (const char *)entries + i * self->nvml.entry_size, sizeof id);
		if (kb_descendants_include(self->parent, (pid_t)id))
			own++;
		else
			*has_gone |= kill((pid_t)id, 0) != 0 && errno == ESRCH;
	}
	return count - (own == 0 && is_launching && count > 0 ? 1 : own);
}

/* The driver may list a process for a moment after its end, when nothing shows any more that it was the launch's. */
static double count_lasting_others(const watcher *self, bool is_launching)
{
	bool has_gone;
	double count = count_others(&has_gone, self, is_launching);

	for (int i = 0; i < 5 && count > 0 && (has_gone || !is_launching); i++) {
		usleep(50000);
		count = count_others(&has_gone, self, is_launching);
	}
	return count;
}

static void read_card(summary *seen, const kb_nvml *nvml, void *card)
{
	unsigned long long reasons = 0;
	unsigned value, pending;

	if (isnan(seen->ecc) && nvml->ecc_mode != NULL && nvml->ecc_mode(card, &value, &pending) == 0)
		seen->ecc = value;
	if (isnan(seen->mig) && nvml->mig_mode != NULL && nvml->mig_mode(card, &value, &pending) == 0)
		seen->mig = value;
	/* What holds back an idle GPU delays no sample, and a slowdown is also reported while its clocks change. */
	if (nvml->reasons != NULL && nvml->reasons(card, &reasons) == 0)
		seen->reasons =
		        (uint32_t)fmax(seen->reasons, 0) | (reasons & REASON_IDLE ? REASON_IDLE : (uint32_t)reasons);
	else
		reasons = 0;
	if (nvml->clock != NULL && nvml->clock(card, KB_NVML_CLOCK_SM, &value) == 0) {
		seen->sm_high = fmax(seen->sm_high, value);
		if ((reasons & REASON_IDLE) == 0)
			seen->sm_low = fmin(seen->sm_low, value);
	}
	if (nvml->clock != NULL && nvml->clock(card, KB_NVML_CLOCK_MEMORY, &value) == 0)
		seen->memory_high = fmax(seen->memory_high, value);
	if (nvml->temperature != NULL && nvml->temperature(card, KB_NVML_TEMPERATURE_GPU, &value) == 0)
		seen->temperature_high = fmax(seen->temperature_high, value);
	if (nvml->power_limit != NULL && nvml->power_limit(card, &value) == 0)
		seen->power_limit_low = fmin(seen->power_limit_low, value / 1000.0);
}

static void take_reading(watcher *self, bool is_launching)
{
	if (self->gpu.is_slice)
		self->seen.mig = 1;
	if (self->gpu.card != NULL)
		read_card(&self->seen, &self->nvml, self->gpu.card);
	self->seen.others = fmax(self->seen.others, count_lasting_others(self, is_launching));
}

/* Answer each BEGIN and END with the summary so far, until the channel closes. */
static void serve(watcher *self)
{
	char request = END;

	for (;;) {
		if (poll(&(struct pollfd){CHANNEL, POLLIN, 0}, 1, request == BEGIN ? PERIOD_MS : -1) == 0) {
			take_reading(self, true);
			continue;
		}
		if (read(CHANNEL, &request, 1) != 1)
			return;
		if (request == BEGIN)
			self->seen = unknown;
		take_reading(self, false);
		if (write(CHANNEL, &self->seen, sizeof self->seen) != sizeof self->seen)
			return;
	}
}

static _Noreturn void watch(int channel, const char *uuid, pid_t parent)
{
	watcher self = {.parent = parent};
	int null_fd = open("/dev/null", O_RDWR);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	dup2(channel, CHANNEL);
	kb_child_close_from(CHANNEL + 1);
	if (kb_nvml_open(&self.nvml) && kb_nvml_find(&self.gpu, &self.nvml, uuid))
		serve(&self);
	_exit(0);
}

static void start(kb_monitor *self, const char *uuid)
{
	pid_t parent = getpid(), child;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return;
	if ((child = kb_process_fork()) == 0)
		watch(ends[1], uuid, parent);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return;
	}
	self->process = child;
	self->channel = ends[0];
}

static summary ask(kb_monitor *self, char request)
{
	double deadline = kb_clock_s() + PATIENCE_S;
	bool sent = self->process != 0 && send(self->channel, &request, 1, MSG_NOSIGNAL) == 1, ready = false;
	kb_error ignored;
	summary answer;

	while (sent && !ready && kb_clock_s() < deadline && kb_cancel_check(&ignored) == KB_OK)
		ready = poll(&(struct pollfd){self->channel, POLLIN, 0}, 1, PERIOD_MS) > 0;
	if (ready && read(self->channel, &answer, sizeof answer) == sizeof answer)
		return answer;
	kb_monitor_dispose(self);
	self->gave_up = true;
	return unknown;
}

void kb_monitor_begin(kb_monitor *monitor, const char *uuid)
{
	if (monitor->process == 0 && !monitor->gave_up && uuid[0] != '\0')
		start(monitor, uuid);
	ask(monitor, BEGIN);
}

kb_launch_conditions kb_monitor_end(kb_monitor *monitor)
{
	summary seen = ask(monitor, END);

	return (kb_launch_conditions){
	        .lowest_clock_mhz = kb_maybe_finite(seen.sm_low),
	        .highest_clock_mhz = kb_maybe_finite(seen.sm_high),
	        .memory_clock_mhz = kb_maybe_finite(seen.memory_high),
	        .power_limit_watts = kb_maybe_finite(seen.power_limit_low),
	        .temperature_celsius = kb_maybe_finite(seen.temperature_high),
	        .ecc = {!isnan(seen.ecc), seen.ecc > 0},
	        .mig = {!isnan(seen.mig), seen.mig > 0},
	        .throttle_reasons = {!isnan(seen.reasons), (int64_t)fmax(seen.reasons, 0)},
	        .other_processes = {!isnan(seen.others), (int64_t)fmax(seen.others, 0)},
	};
}

void kb_monitor_dispose(kb_monitor *monitor)
{
	if (monitor->process == 0)
		return;
	close(monitor->channel);
	kill(monitor->process, SIGKILL);
	while (waitpid(monitor->process, NULL, 0) < 0 && errno == EINTR)
		continue;
	monitor->process = 0;
}
