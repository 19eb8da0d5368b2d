#include "env/files.h"

#include "base/file.h"
#include "base/output.h"

#include <unistd.h>

#define USUAL_ALIAS "https://conda.anaconda.org"
#define DOCKERFILE "Dockerfile"
#define HEADING "# The environment of the kbundle "

kb_status kb_env_check_folder(const char *folder, kb_error *err)
{
	kb_buf text = {0};
	bool is_ours = kb_file_read_beneath(&text, folder, DOCKERFILE, KB_MIB, err) == KB_OK &&
	               kb_text_starts(kb_buf_text(&text), HEADING);

	kb_buf_dispose(&text);
	return is_ours ? KB_OK : kb_output_check_vacant(folder, err);
}

void kb_requirement_put(kb_buf *out, const kb_python_package *one, bool with_local_tag)
{
	kb_buf_printf(out, "%s%s%.*s", one->name, one->version[0] != '\0' ? "==" : "",
	              (int)strcspn(one->version, with_local_tag ? "" : "+"), one->version);
}

const char *kb_torch_backend(const kb_lock *lock)
{
	KB_EACH (one, lock->python) {
		const char *tag = strchr(one->version, '+');

		if (kb_text_equal(one->name, "torch") && tag != NULL &&
		    (kb_text_starts(tag, "+cu") || kb_text_equal(tag, "+cpu")))
			return tag + 1;
	}
	return NULL;
}

const char *kb_conda_address(const kb_conda_package *one, const char *alias, kb_arena *arena)
{
	return kb_arena_printf(arena, "%s/%s/%s/%s%s%s", kb_text_or(alias, USUAL_ALIAS), one->channel, one->subdir,
	                       one->file, one->sha256 != NULL ? "#" : "", kb_text_or(one->sha256, ""));
}

static void put_explicit(kb_buf *out, const kb_wanted *wanted, const char *alias)
{
	kb_arena arena = {0};

	kb_buf_puts(out, "@EXPLICIT\n");
	KB_EACH (one, wanted->lock.conda)
		if (kb_texts_have(&wanted->refused, one->file))
			kb_buf_printf(out, "# left out, since its channel is %s: %s\n", one->channel, one->file);
		else
			kb_buf_printf(out, "%s\n", kb_conda_address(one, alias, &arena));
	out->failed |= arena.failed;
	kb_arena_dispose(&arena);
}

static void put_requirements(kb_buf *out, const kb_wanted *wanted, const char *alias)
{
	(void)alias;
	KB_EACH (one, wanted->lock.python) {
		kb_requirement_put(out, one, true);
		kb_buf_puts(out, "\n");
	}
}

/* An installed package does not know its wheel's address, so only an index can add those. */
static void put_pylock(kb_buf *out, const kb_wanted *wanted, const char *alias)
{
	(void)alias;
	kb_buf_puts(out,
	            "# To add the wheels: uv pip compile --only-binary :all: " KB_REQUIREMENTS " -o " KB_PYLOCK "\n"
	            "lock-version = \"1.0\"\ncreated-by = \"kbundle\"\n");
	KB_EACH (one, wanted->lock.python) {
		kb_buf_printf(out, "\n[[packages]]\nname = \"%s\"\n", one->name);
		if (one->version[0] != '\0')
			kb_buf_printf(out, "version = \"%s\"\n", one->version);
		if (one->files != NULL)
			kb_buf_printf(out, "tool = { kbundle = { files = \"%s\" } }\n", one->files);
	}
}

static void put_dockerfile(kb_buf *out, const kb_wanted *wanted, const char *alias)
{
	const char *backend = kb_torch_backend(&wanted->lock);
	kb_list specs = {0};

	(void)alias;
	kb_buf_puts(out, "FROM mambaorg/micromamba:2\n");
	if (wanted->lock.conda.count > 0)
		kb_buf_puts(out, "COPY " KB_EXPLICIT_LIST
		                 " /tmp/\nRUN micromamba install --yes --name base --file /tmp/" KB_EXPLICIT_LIST "\n");
	KB_EACH (tool, wanted->tools)
		kb_wanted_put_specs(&specs, tool, 2);
	if (wanted->lock.python.count > 0)
		kb_list_add(&specs, "uv");
	for (size_t i = 0; i < specs.count; i++)
		kb_buf_printf(out, "%s %s%s",
		              i == 0 ? "RUN micromamba install --yes --name base --channel " KB_CONDA_FORGE : "",
		              specs.items[i], i + 1 == specs.count ? "\n" : "");
	if (wanted->lock.python.count > 0)
		kb_buf_printf(out,
		              "COPY " KB_REQUIREMENTS
		              " /tmp/\nRUN /opt/conda/bin/uv pip install --python /opt/conda --only-binary :all:%s%s%s "
		              "--requirements /tmp/" KB_REQUIREMENTS "\n",
		              wanted->is_inferred ? "" : " --no-deps", backend != NULL ? " --torch-backend " : "",
		              kb_text_or(backend, ""));
	out->failed |= specs.failed;
	kb_list_dispose(&specs);
}

kb_status kb_env_write_files(const char *folder, const kb_wanted *wanted, const char *id, const char *alias,
                             kb_error *err)
{
	const struct {
		const char *name;
		void (*put)(kb_buf *out, const kb_wanted *wanted, const char *alias);
		bool applies;
	} files[] = {{DOCKERFILE, put_dockerfile, true},
	             {KB_EXPLICIT_LIST, put_explicit, wanted->lock.conda.count > 0},
	             {KB_REQUIREMENTS, put_requirements, wanted->lock.python.count > 0},
	             {KB_PYLOCK, put_pylock, wanted->lock.python.count > 0}};
	kb_status rc = KB_OK;

	for (size_t i = 0; rc == KB_OK && i < KB_COUNT(files); i++) {
		char path[PATH_MAX];
		kb_buf text = {0};

		KB_PASS(kb_path_join(path, folder, files[i].name, err));
		kb_buf_printf(&text, HEADING "%s%s\n", id, wanted->is_inferred ? ", inferred from its versions" : "");
		files[i].put(&text, wanted, alias);
		if (files[i].applies)
			rc = kb_output_save(path, &text, true, err);
		else
			unlink(path);
		kb_buf_dispose(&text);
	}
	return rc;
}
