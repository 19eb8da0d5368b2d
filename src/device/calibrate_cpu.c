/*
 * Calibration 1 on one core of a CPU. It never changes. The timed loops are in assembly, so that their speed depends
 * on neither the compiler that built kbundle nor the C library.
 */
#include "base/stream.h"
#include "device/calibrate.h"
#include "process/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPY_PASSES = 3, ARITHMETIC_PASSES = 5, WALK_PASSES = 5, PASSES_MAX = 5 };
enum { ARITHMETIC_ROUNDS = 500000, WALK_STEPS = 8192, LINE_BYTES = 64 };

#define MEMORY_MIN (128 * KB_MIB)
#define MEMORY_MAX (1024 * KB_MIB)

#if defined(__x86_64__)

enum { FLOPS_IN_ROUND = 12 * 8 * 2 };

static bool has_fma(void)
{
	return __builtin_cpu_supports("fma");
}

/* The stores bypass the cache, so that no line is read only to be overwritten. */
static void copy(char *to, const char *from, size_t bytes) // NOLINT(readability-non-const-parameter)
{
	__asm__ volatile("1:\n"
	                 ".irp n, 0, 1, 2, 3\n movdqa 16*\\n(%1), %%xmm\\n\n .endr\n"
	                 ".irp n, 0, 1, 2, 3\n movntdq %%xmm\\n, 16*\\n(%0)\n .endr\n"
	                 "add $64, %0\n add $64, %1\n sub $64, %2\n jnz 1b\n sfence"
	                 : "+r"(to), "+r"(from), "+r"(bytes)
	                 :
	                 : "xmm0", "xmm1", "xmm2", "xmm3", "cc", "memory");
}

static void multiply_add(size_t rounds)
{
	__asm__ volatile(
	        "vzeroall\n 1:\n"
	        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n vfmadd231ps %%ymm14, %%ymm15, %%ymm\\n\n .endr\n"
	        "dec %0\n jnz 1b\n vzeroupper"
	        : "+r"(rounds)
	        :
	        : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
	          "xmm12", "xmm13", "xmm14", "xmm15", "cc");
}

static uint64_t walk(const char *memory, uint64_t state, uint64_t multiplier, uint64_t mask, size_t steps)
{
	uint64_t offset;

	__asm__ volatile("1:\n imul %4, %0\n inc %0\n mov %0, %1\n shr $32, %1\n and %5, %1\n add (%3,%1), %0\n"
	                 "dec %2\n jnz 1b"
	                 : "+&r"(state), "=&r"(offset), "+&r"(steps)
	                 : "r"(memory), "r"(multiplier), "r"(mask)
	                 : "cc", "memory");
	return state;
}

#elif defined(__aarch64__)

enum { FLOPS_IN_ROUND = 16 * 4 * 2 };

#define ACCUMULATORS "16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31"

static bool has_fma(void)
{
	return true;
}

static void copy(char *to, const char *from, size_t bytes) // NOLINT(readability-non-const-parameter)
{
	__asm__ volatile("1:\n ldp q0, q1, [%1]\n ldp q2, q3, [%1, 32]\n stnp q0, q1, [%0]\n stnp q2, q3, [%0, 32]\n"
	                 "add %0, %0, 64\n add %1, %1, 64\n subs %2, %2, 64\n b.ne 1b"
	                 : "+r"(to), "+r"(from), "+r"(bytes)
	                 :
	                 : "v0", "v1", "v2", "v3", "cc", "memory");
}

static void multiply_add(size_t rounds)
{
	__asm__ volatile(".irp n, 0, " ACCUMULATORS "\n movi v\\n\\().4s, 0\n .endr\n 1:\n"
	                 ".irp n, " ACCUMULATORS "\n fmla v\\n\\().4s, v0.4s, v0.4s\n .endr\n"
	                 "subs %0, %0, 1\n b.ne 1b"
	                 : "+r"(rounds)
	                 :
	                 : "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27",
	                   "v28", "v29", "v30", "v31", "cc");
}

static uint64_t walk(const char *memory, uint64_t state, uint64_t multiplier, uint64_t mask, size_t steps)
{
	uint64_t offset;

	__asm__ volatile("1:\n mul %0, %0, %4\n add %0, %0, 1\n and %1, %5, %0, lsr 32\n ldr %1, [%3, %1]\n"
	                 "add %0, %0, %1\n subs %2, %2, 1\n b.ne 1b"
	                 : "+&r"(state), "=&r"(offset), "+&r"(steps)
	                 : "r"(memory), "r"(multiplier), "r"(mask)
	                 : "cc", "memory");
	return state;
}

#endif

#if defined(__x86_64__) || defined(__aarch64__)

/*
 * A power of two, and within its bounds at least four times the L3 cache that one core can use. On AMD's processors
 * sysconf would give that of all chiplets together.
 */
static size_t memory_bytes(void)
{
	size_t bytes = MEMORY_MIN, cache;
	kb_buf kib = {0};
	kb_error ignored;

	kb_file_read(&kib, "/sys/devices/system/cpu/cpu0/cache/index3/size", KB_CHUNK, &ignored);
	cache = 1024 * strtoul(kb_buf_text(&kib), NULL, 10);
	kb_buf_dispose(&kib);
	while (bytes < 4 * cache && bytes < MEMORY_MAX)
		bytes *= 2;
	return bytes;
}

typedef struct {
	char *memory; /* all zeros */
	size_t bytes;
	uint64_t state;
} workspace;

static void copy_pass(workspace *self)
{
	copy(self->memory + self->bytes / 2, self->memory, self->bytes / 2);
}

static void arithmetic_pass(workspace *self)
{
	(void)self;
	multiply_add(ARITHMETIC_ROUNDS);
}

/* Each address comes from a linear congruential generator whose state takes in the word that was loaded last. */
static void walk_pass(workspace *self)
{
	self->state = walk(self->memory, self->state, 6364136223846793005U, self->bytes - LINE_BYTES, WALK_STEPS);
}

static double median_s(void (*pass)(workspace *), workspace *self, size_t passes)
{
	double times[PASSES_MAX];

	for (size_t i = 0; i < passes; i++) {
		double started = kb_clock_s();

		pass(self);
		times[i] = kb_clock_s() - started;
	}
	return kb_median(times, passes);
}

void kb_calibrate_cpu(kb_reading *out)
{
	workspace self = {.bytes = memory_bytes()};

	self.memory = mmap(NULL, self.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (self.memory == MAP_FAILED || !has_fma()) {
		snprintf(out->problem, sizeof out->problem, "%s",
		         has_fma() ? "there is not enough memory" : "this processor has no fused multiply-add");
		return;
	}
	madvise(self.memory, self.bytes, MADV_HUGEPAGE);
	/* Until it is written, every page is the same page of zeros. */
	for (size_t at = 0, page = (size_t)sysconf(_SC_PAGESIZE); at < self.bytes; at += page)
		((volatile char *)self.memory)[at] = 0;
	out->figures.bytes_per_second = (double)self.bytes / median_s(copy_pass, &self, COPY_PASSES);
	out->figures.latency_ns = 1e9 * median_s(walk_pass, &self, WALK_PASSES) / WALK_STEPS;
	out->figures.flops_per_second =
	        (double)FLOPS_IN_ROUND * ARITHMETIC_ROUNDS / median_s(arithmetic_pass, &self, ARITHMETIC_PASSES);
}

#else

void kb_calibrate_cpu(kb_reading *out)
{
	snprintf(out->problem, sizeof out->problem, "kbundle has its jobs only for x86-64 and AArch64");
}

#endif
