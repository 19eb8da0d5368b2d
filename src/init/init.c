/* A first spec, from what a folder holds. */
#include "base/canonical.h"
#include "base/error.h"
#include "base/file.h"
#include "base/options.h"
#include "base/output.h"
#include "base/stream.h"
#include "init/makefile.h"
#include "init/scan.h"
#include "spec/spec.h"

#include <stdio.h>
#include <stdlib.h>

#define C_FILES ".c .cc .cpp .cxx"
#define CODE_FILES ".cu .cuh .h .hpp " C_FILES

typedef struct {
	kb_folder_scan scan;
	json_t *spec;
	kb_listener listener;
} guess;

static kb_status guess_torch(guess *self, kb_error *err)
{
	const char *problem = kb_folder_scan_find(&self->scan, ".py", "def get_init_inputs("),
	           *candidate = kb_folder_scan_find(&self->scan, ".py", "class ModelNew");

	if (problem == NULL)
		return KB_OK;
	kb_notify(self->listener, KB_NOTICE_PROGRESS, "%s is a PyTorch problem%s%s", problem,
	          candidate != NULL ? ", with the candidate " : "", candidate != NULL ? candidate : "");
	return kb_json_set(self->spec, "torch", json_pack("{ss ss*}", "problem", problem, "candidate", candidate), err);
}

/* As many vectors as the reference uses. */
static json_t *guess_tensors(const kb_buf *code, const char *group, const char *prefix)
{
	json_t *tensors = json_array();
	char use[32];

	for (int i = 0; i < 8; i++) {
		snprintf(use, sizeof use, "%s[%d]", group, i);
		if (i == 0 || strstr(kb_buf_text(code), use) != NULL)
			json_array_append_new(tensors,
			                      json_pack("{so ss s[s]}", "name", json_sprintf("%s%d", prefix, i),
			                                "dtype", "fp32", "shape", "n"));
	}
	return tensors;
}

static json_t *code_of(const char *file)
{
	return file != NULL ? json_pack("{s[s]}", "files", file) : NULL;
}

static kb_status guess_native(guess *self, kb_error *err)
{
	const char *reference = kb_folder_scan_find(&self->scan, ".cu " C_FILES, "kb_reference(");
	const char *cuda = kb_folder_scan_find(&self->scan, ".cu", "kb_launch("),
	           *cpu = kb_folder_scan_find(&self->scan, C_FILES, "kb_launch(");
	kb_buf code = {0};
	json_t *native;

	if (cuda == NULL && cpu == NULL)
		return KB_OK;
	if (reference == NULL)
		return kb_fail(err, KB_EINPUT,
		               "%s has kb_launch, but no file has kb_reference to check it against; write one",
		               cuda != NULL ? cuda : cpu);
	kb_folder_scan_read(&code, &self->scan, reference);
	native = json_pack("{so so s{s[s] ss*} so* so*}", "inputs", guess_tensors(&code, "inputs", "x"), "outputs",
	                   guess_tensors(&code, "outputs", "y"), "reference", "files", reference, "device",
	                   kb_text_ends(reference, ".cu") ? "cuda" : NULL, "cuda", code_of(cuda), "cpu", code_of(cpu));
	kb_buf_dispose(&code);
	kb_notify(self->listener, KB_NOTICE_WARNING,
	          "the tensors are guessed to be fp32 vectors; give them their types and shapes");
	KB_PASS(kb_json_set(self->spec, "native", native, err));
	return kb_json_set(self->spec, "workload", json_pack("{s{si}}", "axes", "n", 1 << 20), err);
}

/* These set "build" and the start of "run", or leave `command` empty. */
static kb_status guess_make(json_t *command, guess *self, kb_error *err)
{
	static const char *const files[] = {"GNUmakefile", "makefile", "Makefile", "CMakeLists.txt"};
	kb_buf text = {0}, program = {0};
	kb_status rc = KB_OK;
	bool is_cmake;
	size_t i = 0;

	while (i < KB_COUNT(files) && !kb_list_has(&self->scan.sources, files[i]))
		i++;
	if (i == KB_COUNT(files))
		return KB_OK;
	is_cmake = i == KB_COUNT(files) - 1;
	kb_folder_scan_read(&text, &self->scan, files[i]);
	(is_cmake ? kb_cmake_program : kb_makefile_program)(&program, kb_buf_text(&text));
	if (program.len == 0) {
		kb_notify(self->listener, KB_NOTICE_WARNING, "cannot tell which program %s makes; name it in \"run\"",
		          files[i]);
		kb_buf_puts(&program, "bench");
	}
	KB_TRY(kb_json_set(command, "build",
	                   is_cmake ? json_pack("[sss]", "sh", "-c",
	                                        "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build")
	                            : json_pack("[s]", "make"),
	                   err));
	KB_TRY(kb_json_set(command, "run", json_pack("[s+]", is_cmake ? "./build/" : "./", kb_buf_text(&program)),
	                   err));
	/* CMake's other files hold dates and random names. */
	if (is_cmake)
		rc = kb_json_set(self->spec, "machineCode", json_pack("[s+]", "build/", kb_buf_text(&program)), err);
done:
	kb_buf_dispose(&text);
	kb_buf_dispose(&program);
	return rc;
}

static kb_status guess_program(json_t *command, const guess *self, bool uses_gbench, kb_error *err)
{
	const char *file = kb_folder_scan_find(&self->scan, ".cu " C_FILES, uses_gbench ? "BENCHMARK" : "main(");
	const char *script = kb_folder_scan_find(&self->scan, ".sh .py", "");

	if (file == NULL && script != NULL)
		return kb_json_set(command, "run",
		                   json_pack("[s s+]", kb_text_ends(script, ".py") ? "python3" : "bash", "./", script),
		                   err);
	if (file == NULL)
		return kb_fail(
		        err, KB_EINPUT,
		        "holds no Makefile, CMakeLists.txt, program, script, kernel or PyTorch problem; kbundle-spec(5) describes a spec");
	KB_PASS(kb_json_set(command, "build",
	                    json_pack("[s s s* s s s+ s* s]",
	                              kb_text_ends(file, ".cu")  ? "nvcc"
	                              : kb_text_ends(file, ".c") ? "cc"
	                                                         : "c++",
	                              "-O3", kb_text_ends(file, ".cu") ? "-arch=native" : NULL, "-o", "bench", "./",
	                              file, uses_gbench ? "-lbenchmark" : NULL, "-lm"),
	                    err));
	return kb_json_set(command, "run", json_pack("[s]", "./bench"), err);
}

static kb_status guess_command(guess *self, kb_error *err)
{
	bool uses_nvbench = kb_folder_scan_find(&self->scan, CODE_FILES, "nvbench/nvbench") != NULL;
	bool uses_gbench =
	        !uses_nvbench && kb_folder_scan_find(&self->scan, CODE_FILES, "benchmark/benchmark.h") != NULL;
	json_t *command = json_object(), *run;

	KB_PASS(kb_json_set(self->spec, "command", command, err));
	KB_PASS(guess_make(command, self, err));
	if (json_object_size(command) == 0)
		KB_PASS(guess_program(command, self, uses_gbench, err));
	run = json_object_get(command, "run");
	KB_PASS(kb_json_set(command, "format",
	                    json_string(uses_nvbench  ? "nvbench"
	                                : uses_gbench ? "google-benchmark"
	                                              : "lines"),
	                    err));
	if (uses_gbench)
		return kb_json_append(run, json_string("--benchmark_format=json"), err);
	if (uses_nvbench) {
		KB_PASS(kb_json_append(run, json_string("--jsonbin"), err));
		KB_PASS(kb_json_append(run, json_string("results.json"), err));
		return kb_json_set(command, "output", json_string("results.json"), err);
	}
	kb_notify(self->listener, KB_NOTICE_WARNING,
	          "%s must print one time a line, and \"unit\" is guessed to be ms; check both",
	          kb_json_item(run, json_array_size(run) - 1));
	return kb_json_set(command, "unit", json_string("ms"), err);
}

static kb_status guess_spec(guess *self, const char *folder, kb_error *err)
{
	char real[PATH_MAX], name[100];

	if (realpath(folder, real) == NULL)
		return kb_fail_errno(err, folder);
	KB_PASS(kb_folder_scan_open(&self->scan, folder, err));
	if ((self->spec = json_pack("{ss s[]}", "name", kb_text_slug(name, sizeof name, kb_path_name(real), "._"),
	                            "sources")) == NULL)
		return kb_fail_memory(err);
	for (size_t i = 0; i < self->scan.sources.count; i++)
		KB_PASS(kb_json_append(json_object_get(self->spec, "sources"), json_string(self->scan.sources.items[i]),
		                       err));
	KB_PASS(guess_native(self, err));
	if (json_object_get(self->spec, "native") == NULL)
		KB_PASS(guess_torch(self, err));
	if (json_object_get(self->spec, "native") != NULL || json_object_get(self->spec, "torch") != NULL)
		return KB_OK;
	return guess_command(self, err);
}

kb_status kb_init(kb_written *out, const char *folder, const kb_options *given, kb_error *err)
{
	const kb_options options = kb_options_complete(given);
	guess self = {.listener = kb_listener_of(&options)};
	kb_output output = KB_OUTPUT_INIT;
	char path[PATH_MAX];
	kb_buf text = {0};
	kb_status rc;

	*out = (kb_written){0};
	KB_PASS(kb_path_join(path, kb_text_equal(folder, ".") ? "" : folder, KB_SPEC_NAME, err));
	if (kb_path_exists(path))
		return kb_fail(err, KB_EINPUT, "%s: exists already; edit it, or move it away first", path);
	rc = guess_spec(&self, folder, err);
	KB_TRY(kb_within(rc, err, "%s", folder));
	kb_json_write(&text, self.spec, KB_JSON_AS_BUILT);
	KB_TRY(kb_buf_check(&text, err));
	KB_TRY(kb_output_file(&output, path, 0666, err));
	KB_TRY(kb_fd_write(output.fd, text.data, text.len, err));
	KB_TRY(kb_output_commit(&output, false, err));
	snprintf(out->path, sizeof out->path, "%s", path);
done:
	kb_output_dispose(&output);
	kb_buf_dispose(&text);
	kb_folder_scan_dispose(&self.scan);
	json_decref(self.spec);
	return rc;
}
