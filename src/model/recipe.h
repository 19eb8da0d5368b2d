/*
 * How a run's sources are built and started. A recipe has steps that any runner can use, and one runner's own section.
 * Other code never asks which runner that is. It asks what the runner can do, or for the traits of its section.
 * Faults are KB_EINPUT.
 */
#ifndef KB_MODEL_RECIPE_H
#define KB_MODEL_RECIPE_H

#include "model/device.h"
#include "model/runners/command_recipe.h"
#include "model/runners/native_recipe.h"
#include "model/runners/torch_recipe.h"

/* The runners. A row needs model/runners/NAME_recipe.h, model/runners/NAME.c and runner/NAME/. */
#define KB_RUNNERS(X) X(native) X(torch) X(command)

/* Below the sandbox's root: where a recipe's packages are installed, and Python's cache. */
#define KB_BUILT_PACKAGES "build/packages"
#define KB_BYTECODE "build/bytecode"
/* How the name of a package's build step starts. */
#define KB_PACKAGE_STEP "build package"

/* A further repository, and where the spec expects it below sources/. */
typedef struct {
	const char *path, *repository;
} kb_place;

typedef struct {
	const char *runner; /* NULL for an imported run that has nothing to run */
	const char *folder; /* the spec's, within its repository */
	double timeout_s;
	kb_texts build;        /* a program and its arguments */
	kb_texts packages;     /* the folders of Python projects to build and install, from `folder` */
	kb_texts machine_code; /* patterns for the files of that build to keep; absent, all are kept */
	kb_pairs environment;
	kb_texts artifacts;
	KB_ARRAY(kb_place) places;
#define KB_RUNNER_SECTION(name) kb_##name##_recipe name;
	KB_RUNNERS(KB_RUNNER_SECTION)
} kb_recipe;

typedef enum {
	KB_HAS_HARNESS = 1,      /* kbundle's own code takes the samples and compares the outputs */
	KB_TIMES_ITSELF = 2,     /* the author's program does */
	KB_DECLARES_TENSORS = 4, /* the spec lists them, and kbundle generates the inputs */
	KB_COMPILES = 8,         /* it needs a compiler, even if the recipe has no build step */
	KB_USES_PYTORCH = 16,    /* which then draws the inputs, and runs the same code on a CPU or a GPU */
	KB_TAKES_PROBLEM = 32    /* a KernelBench problem is its workload */
} kb_ability;

/* What a runner's section says, in terms that fit any runner. What does not apply is zero. */
typedef struct {
	const char *problem, *candidate; /* the sources, as "REPO/PATH", that define the workload and implement it */
	kb_texts build, run, check;      /* the author's own commands */
	kb_texts nvcc_flags;
	/* The sources and words that decide what the output is held against, but for a problem. */
	kb_texts reference[3];
	const char *passed, *failed; /* patterns for what the author's program prints about its own check */
	kb_case_label label;         /* among the cases that the program reports */
	bool reports_axes;           /* its output may add axes to the workload */
	bool has_later_format;       /* of its output: the first release cannot read it, or would miss its own check */
	bool is_checked;             /* its output is compared with something */
	bool compiles_when_run;      /* as torch.compile does */
	const char *language, *gpu_language, *symbol, *interface; /* of what is timed, as KernelIndex names them */
} kb_traits;

/* One command of a build. */
typedef struct {
	const char *name;
	kb_texts argv;
	bool is_harness; /* it compiles kbundle's own code */
} kb_build_step;

typedef KB_ARRAY(kb_build_step) kb_build_steps;

/* What a build's commands depend on, besides the recipe. */
typedef struct {
	const kb_device *device;
	const char *root;       /* KB_SANDBOX_ROOT, unless there is no sandbox */
	bool has_early_harness; /* of two files, as the oldest bundles record it */
} kb_build_target;

/* Bundles store what follows from the first two, so those never change. */
typedef enum {
	KB_WORDS_LABEL,   /* the implementation's name in claims and tables, such as "inductor" */
	KB_WORDS_VARIANT, /* what KernelIndex must know to tell it from others */
	KB_WORDS_NAME,    /* what tells its bundle's name from others of the same problem */
	KB_WORDS_TIMED,   /* for people, such as "torch.compile (inductor, default)" */
	KB_WORDS_READ,    /* for people: how the times are taken from a program's output */
	KB_WORDS_DECLARED /* for people: what the kernel may do to its inputs */
} kb_words;

/* When a runner's aspect is listed among the differences of two runs. */
enum { KB_ASPECT_SETTING = 1, KB_ASPECT_GPU_CODE = 2, KB_ASPECT_CPU_CODE = 4, KB_ASPECT_CODE = 8 };

/* All that is known of a runner without running it. Any function but `traits` may be NULL. */
typedef struct {
	const char *name;
	unsigned abilities;
	const kb_field *setting_fields; /* the keys of its section of a spec that options can set; may be NULL */
	const char *const *settable;    /* what those can change in bundle.json, by path, up to a NULL; may be NULL */
	const kb_field *aspects;        /* members of kb_recipe, each with its label as the key and a KB_ASPECT tag */
	kb_traits (*traits)(const kb_recipe *recipe);
	/* Turn its section as a spec has it into the one that is stored. */
	kb_status (*plan)(kb_recipe *recipe, kb_workload *workload, kb_device_kind device, kb_arena *arena,
	                  kb_error *err);
	kb_status (*check)(const kb_recipe *recipe, const kb_workload *workload, kb_error *err);
	bool (*supports)(const kb_recipe *recipe, kb_device_kind device);
	void (*describe)(kb_buf *out, const kb_recipe *recipe, const kb_workload *workload, kb_words words);
	void (*list_build)(kb_build_steps *out, const kb_recipe *recipe, kb_build_target target, kb_arena *arena);
	void (*take_candidate)(kb_recipe *recipe, const char *source); /* NULL drops the one that it has */
	void (*take_case)(kb_recipe *recipe, kb_case_label label);
	void (*keep_build)(kb_recipe *recipe); /* clear what cannot change the build */
} kb_runner_kind;

/* Each runner also has the table of its section: over a kb_recipe as it is stored, and over a kb_plan in a spec. */
#define KB_RUNNER_MODEL(name) \
	extern const kb_runner_kind kb_##name##_kind; \
	extern const kb_field kb_##name##_fields[], kb_##name##_spec_fields[];
KB_RUNNERS(KB_RUNNER_MODEL)

extern const kb_runner_kind *const kb_runner_kinds[]; /* ends with NULL */
extern const kb_field kb_recipe_fields[], kb_recipe_step_fields[];

/* Without a known runner, a kind that can do nothing. */
const kb_runner_kind *kb_recipe_kind(const kb_recipe *recipe);
/* The first runner that can. */
const kb_runner_kind *kb_runner_with(kb_ability ability);
/* Such as "the native and torch runners". */
void kb_runners_name(kb_buf *out, kb_ability ability);

static inline bool kb_recipe_can(const kb_recipe *recipe, kb_ability ability)
{
	return (kb_recipe_kind(recipe)->abilities & ability) != 0;
}

static inline kb_traits kb_recipe_traits(const kb_recipe *recipe)
{
	return kb_recipe_kind(recipe)->traits(recipe);
}

/* Set `runner` by the one section that a spec has filled. */
kb_status kb_recipe_choose_runner(kb_recipe *recipe, kb_error *err);

/* Check what the tables cannot. An unknown runner is KB_EVERSION. */
kb_status kb_recipe_check(const kb_recipe *recipe, const kb_workload *workload, kb_error *err);

bool kb_recipe_has_build_command(const kb_recipe *recipe); /* of the spec's own */
bool kb_recipe_has_build(const kb_recipe *recipe);         /* that, or a package */
bool kb_recipe_supports(const kb_recipe *recipe, kb_device_kind device);
/* Adds nothing where the runner has nothing to say. */
void kb_recipe_describe(kb_buf *out, const kb_recipe *recipe, const kb_workload *workload, kb_words words);
/* The recipe's own build steps, which its runner's follow. `root` is as in kb_build_target. */
kb_build_steps kb_recipe_own_steps(const kb_recipe *recipe, const char *root, kb_arena *arena);
kb_build_steps kb_recipe_all_steps(const kb_recipe *recipe, kb_build_target target, kb_arena *arena);

/* A copy without what is known not to change the build. */
kb_recipe kb_recipe_of_build(const kb_recipe *recipe);

#endif
