/* Calibration 1 on a GPU, with the kernels of harness/calibration.ptx. It never changes. */
#include "base/embedded.h"
#include "base/file.h"
#include "device/calibrate.h"
#include "device/driver.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_THREADS = 256, THREAD_COPY_BYTES = 16, CACHES_IN_BUFFER = 8, PATTERN = 0x5ca1ab1e };
enum { BLOCKS_ON_SM = 8, ROUNDS = 4096, CHAINS = 8, STEPS_IN_ROUND = 4 };
enum { EMPTY_LAUNCHES = 200 };
enum { JOB_MS = 60, PASSES_MIN = 6, PASSES_MAX = 512 };

#define BUFFER_MIN (256 * KB_MIB)

typedef struct {
	kb_driver driver;
	kb_reading *out;
	void *module, *start, *stop;
	int sm_count, l2_bytes;
} session;

typedef struct {
	const char *name;
	unsigned blocks, threads;
	void **arguments;
	int launches; /* in one pass */
} kernel_job;

static bool succeeds(const session *self, int code, const char *what)
{
	if (code != 0)
		snprintf(self->out->problem, sizeof self->out->problem, "CUDA error %d while %s", code, what);
	return code == 0;
}

static bool is_right(const session *self, bool right, const char *name)
{
	if (!right)
		snprintf(self->out->problem, sizeof self->out->problem, "its kernel %s gives a wrong result", name);
	return right;
}

static int time_pass(float *ms, const session *self, void *kernel, const kernel_job *job)
{
	const kb_driver *driver = &self->driver;
	int code = driver->record_event(self->start, NULL);

	for (int i = 0; code == 0 && i < job->launches; i++)
		code = driver->launch(kernel, job->blocks, 1, 1, job->threads, 1, 1, 0, NULL, job->arguments, NULL);
	if (code == 0 && (code = driver->record_event(self->stop, NULL)) == 0 &&
	    (code = driver->await_event(self->stop)) == 0)
		code = driver->elapsed(ms, self->start, self->stop);
	return code;
}

/* The median time of one launch over the later half of the passes. The earlier half brings the clocks up. */
static bool time_job(double *seconds, const session *self, const kernel_job *job)
{
	double times[PASSES_MAX], total_ms = 0;
	size_t count = 0;
	void *kernel;

	if (!succeeds(self, self->driver.find_kernel(&kernel, self->module, job->name), "loading a kernel"))
		return false;
	while (count < PASSES_MIN || (count < PASSES_MAX && total_ms < JOB_MS)) {
		float ms = 0;

		if (!succeeds(self, time_pass(&ms, self, kernel, job), "timing a kernel"))
			return false;
		times[count++] = ms;
		total_ms += ms;
	}
	*seconds = kb_median(times + count / 2, count - count / 2) / 1e3 / job->launches;
	return true;
}

static bool time_arithmetic(const session *self)
{
	unsigned rounds = ROUNDS, blocks = (unsigned)self->sm_count * BLOCKS_ON_SM;
	size_t threads = (size_t)blocks * BLOCK_THREADS;
	/* With a factor and a term of 1 every value is a whole number, which a float holds exactly. */
	int expected = CHAINS * (BLOCK_THREADS - 1 + ROUNDS * STEPS_IN_ROUND) + CHAINS * (CHAINS - 1) / 2;
	float one = 1, last = 0;
	uint64_t sums = 0;
	kernel_job job = {"multiply_add", blocks, BLOCK_THREADS, (void *[]){&sums, &rounds, &one, &one}, 1};
	double seconds;

	if (!succeeds(self, self->driver.allocate(&sums, threads * sizeof last), "allocating memory") ||
	    !time_job(&seconds, self, &job) ||
	    !succeeds(self, self->driver.read(&last, sums + (threads - 1) * sizeof last, sizeof last),
	              "reading a result"))
		return false;
	self->out->figures.flops_per_second = 2.0 * CHAINS * STEPS_IN_ROUND * ROUNDS * (double)threads / seconds;
	return is_right(self, last == (float)expected, job.name);
}

static bool time_copy(const session *self)
{
	size_t caches = CACHES_IN_BUFFER * ((size_t)self->l2_bytes / KB_MIB) * KB_MIB;
	size_t bytes = caches > BUFFER_MIN ? caches : BUFFER_MIN;
	uint64_t to = 0, from = 0;
	kernel_job job = {"copy", (unsigned)(bytes / THREAD_COPY_BYTES / BLOCK_THREADS), BLOCK_THREADS,
	                  (void *[]){&to, &from}, 1};
	unsigned last = 0;
	double seconds;

	if (!succeeds(self, self->driver.allocate(&to, bytes), "allocating memory") ||
	    !succeeds(self, self->driver.allocate(&from, bytes), "allocating memory") ||
	    !succeeds(self, self->driver.fill(from, PATTERN, bytes / sizeof last), "filling memory") ||
	    !time_job(&seconds, self, &job) ||
	    !succeeds(self, self->driver.read(&last, to + bytes - sizeof last, sizeof last), "reading a result"))
		return false;
	self->out->figures.bytes_per_second = 2 * (double)bytes / seconds;
	return is_right(self, last == PATTERN, job.name);
}

static void time_launches(const session *self)
{
	double seconds;

	if (time_job(&seconds, self, &(kernel_job){"nothing", 1, 1, NULL, EMPTY_LAUNCHES}))
		self->out->figures.latency_ns = 1e9 * seconds;
}

static int open_context(session *self)
{
	const kb_driver *driver = &self->driver;
	void *context;
	int device, code;

	if ((code = driver->init(0)) != 0 || (code = driver->get(&device, 0)) != 0 ||
	    (code = driver->attribute(&self->sm_count, KB_ATTRIBUTE_SM_COUNT, device)) != 0 ||
	    (code = driver->attribute(&self->l2_bytes, KB_ATTRIBUTE_L2_BYTES, device)) != 0 ||
	    (code = driver->retain_context(&context, device)) != 0 || (code = driver->set_context(context)) != 0 ||
	    (code = driver->make_event(&self->start, 0)) != 0)
		return code;
	return driver->make_event(&self->stop, 0);
}

static bool load_kernels(session *self)
{
	return succeeds(self, self->driver.load_module(&self->module, kb_embedded_text("harness/calibration.ptx")),
	                "compiling the kernels' PTX");
}

void kb_calibrate_gpu(kb_reading *out, const char *visible)
{
	session self = {.out = out};
	const char *problem;

	setenv("CUDA_VISIBLE_DEVICES", visible, 1);
	/* Otherwise the driver would keep the compiled kernels under the user's home folder. */
	setenv("CUDA_CACHE_DISABLE", "1", 1);
	if ((problem = kb_driver_open(&self.driver)) != NULL || !self.driver.can_launch)
		snprintf(out->problem, sizeof out->problem, "%s",
		         problem != NULL ? problem : "the NVIDIA driver lacks a call that it needs");
	else if (succeeds(&self, open_context(&self), "making a context") && load_kernels(&self) &&
	         time_arithmetic(&self) && time_copy(&self))
		time_launches(&self);
}
