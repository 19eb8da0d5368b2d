#include "sandbox/bubblewrap.h"

#include "base/error.h"
#include "base/text.h"
#include "model/paths.h"
#include "sandbox/tools.h"

#include <stdlib.h>
#include <unistd.h>

#define MPS_PIPES "/tmp/nvidia-mps"

static const struct {
	const char *name, *mount, *place;
	bool is_shared; /* by programs that run at the same time */
} work_folders[] = {
        {"sources", "--bind", KB_SANDBOX_ROOT "/sources", true},
        {"build", "--bind", KB_SANDBOX_ROOT "/build", true},
        {"outputs", "--bind", KB_SANDBOX_ROOT "/outputs", false},
        {"harness", "--ro-bind", KB_SANDBOX_ROOT "/harness", true},
        {"inputs", "--ro-bind", KB_SANDBOX_ROOT "/inputs", true},
        {"tmp", "--bind", "/tmp", false},
        {"shm", "--bind", "/dev/shm", false},
};

/* The rest of /sys holds serial numbers and network addresses, and only CUDA needs it. */
static const char *const system_files[] = {"/etc/ld.so.cache",  "/etc/ld.so.conf",   "/etc/ld.so.conf.d",
                                           "/etc/alternatives", "/etc/nvcc.profile", "/sys/devices/system",
                                           "/sys/kernel/mm"};
static const char *const serial_numbers[] = {"/sys/devices/virtual/dmi", "/sys/firmware", "/sys/class/net"};

static void add_mount(kb_list *argv, const char *option, const char *from, const char *to)
{
	kb_list_add(argv, option);
	kb_list_add(argv, from);
	kb_list_add(argv, to);
}

static void add_system(kb_list *argv)
{
	char target[PATH_MAX];

	for (size_t i = 0; kb_system_folders[i] != NULL; i++) {
		ssize_t len = readlink(kb_system_folders[i], target, sizeof target - 1);

		target[len > 0 ? len : 0] = '\0';
		add_mount(argv, len > 0 ? "--symlink" : "--ro-bind-try", len > 0 ? target : kb_system_folders[i],
		          kb_system_folders[i]);
	}
	for (size_t i = 0; i < KB_COUNT(system_files); i++)
		add_mount(argv, "--ro-bind-try", system_files[i], system_files[i]);
	kb_list_words(argv, "--proc /proc --dev /dev");
}

static void add_gpu(kb_list *argv)
{
	glob_t nodes = {0};

	/* dxg is the GPU under WSL, and nvmap the first of a Jetson's many nodes. */
	if (glob(kb_path_exists("/dev/nvmap") ? "/dev/{nvidia*,nvmap,nvgpu,nvhost*,nvsciipc,host1x*,tegra*,dri}"
	                                      : "/dev/{nvidia*,dxg}",
	         GLOB_BRACE, NULL, &nodes) == 0)
		for (size_t i = 0; i < nodes.gl_pathc; i++)
			add_mount(argv, "--dev-bind", nodes.gl_pathv[i], nodes.gl_pathv[i]);
	globfree(&nodes);
	add_mount(argv, "--ro-bind-try", "/etc/nv_tegra_release", "/etc/nv_tegra_release");
	add_mount(argv, "--ro-bind-try", "/sys", "/sys");
	for (size_t i = 0; i < KB_COUNT(serial_numbers); i++)
		if (kb_path_is_folder(serial_numbers[i])) {
			add_mount(argv, "--tmpfs", serial_numbers[i], "--remount-ro");
			kb_list_add(argv, serial_numbers[i]);
		}
}

/* A client of the Multi-Process Service reaches its server through these pipes, and through files in /dev/shm. */
static void add_mps(kb_list *argv)
{
	const char *pipes = kb_text_or(getenv("CUDA_MPS_PIPE_DIRECTORY"), MPS_PIPES);
	char control[PATH_MAX];
	glob_t found;

	if (!kb_path_try_join(control, pipes, "control") || !kb_path_exists(control))
		return;
	/* Only the server's own files, since that folder may be the user's for more. */
	kb_glob_below(&found, pipes, "{control*,log,nvidia-cuda-mps-*}");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		kb_list_add(argv, "--bind");
		kb_list_add(argv, found.gl_pathv[i]);
		kb_list_printf(argv, MPS_PIPES "/%s", kb_path_name(found.gl_pathv[i]));
	}
	globfree(&found);
	add_mount(argv, "--bind", "/dev/shm", "/dev/shm");
}

/* At `place`, which is its own path or that below KB_SANDBOX_TOOLS. */
static void add_seen(kb_list *argv, kb_list *covers, const kb_sandbox *self, const char *path, const char *place)
{
	if (kb_list_has(&self->folders, path)) {
		add_mount(argv, "--ro-bind", path, place);
	} else if (kb_path_is_folder(path)) {
		kb_list_add(argv, "--tmpfs");
		kb_list_add(argv, place);
		kb_list_add(covers, "--remount-ro");
		kb_list_add(covers, place);
	} else if (kb_path_exists(path)) {
		add_mount(argv, "--ro-bind", "/dev/null", place);
	}
}

/* Bytewise, a folder comes before what it holds: so a cover lies over what is shown, and under what is shown in it. */
static void add_view(kb_list *argv, const kb_sandbox *self)
{
	kb_list paths = {0}, covers = {0};
	char inside[PATH_MAX];

	kb_list_extend(&paths, &self->folders);
	/* A folder that holds the environment shows it only at its own path. */
	if (self->moved[0] != '\0' && !kb_list_has(&paths, self->moved) && kb_sandbox_shows(self, self->moved))
		add_mount(argv, "--ro-bind", self->moved, KB_SANDBOX_TOOLS);
	for (size_t i = 0; i < self->hidden.count; i++)
		if (kb_sandbox_shows(self, self->hidden.items[i]) &&
		    !kb_list_has(&self->folders, self->hidden.items[i]))
			kb_list_add(&paths, self->hidden.items[i]);
	kb_list_sort(&paths);
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.items[i];

		add_seen(argv, &covers, self, path, path);
		if (!kb_text_equal(kb_sandbox_inside(inside, self, path), path))
			add_seen(argv, &covers, self, path, inside);
	}
	kb_list_extend(argv, &covers);
	argv->failed |= paths.failed || covers.failed;
	kb_list_dispose(&paths);
	kb_list_dispose(&covers);
}

/* harness/nvcc.sh takes nvcc's place. Only a user other than root can start a sandbox within this one. */
static void isolate_nvcc(kb_list *argv, const kb_sandbox *self)
{
	char folder[PATH_MAX], query[PATH_MAX], inside[PATH_MAX];

	if (!self->has_real_device_query &&
	    kb_path_try_join(query, kb_path_parent(folder, self->nvcc), "__nvcc_device_query") &&
	    kb_path_exists(query)) {
		kb_list_add(argv, "--ro-bind");
		kb_list_printf(argv, "%s/harness/nvcc.sh", self->work);
		kb_list_add(argv, kb_sandbox_inside(inside, self, query));
	}
	kb_list_words(argv, "--unshare-user --uid 1000 --gid 1000");
	add_mount(argv, "--ro-bind", self->bwrap, KB_SANDBOX_ROOT "/tools/bwrap");
	add_mount(argv, "--ro-bind", self->nvcc, KB_SANDBOX_ROOT "/tools/nvcc");
	kb_list_add(argv, "--ro-bind");
	kb_list_printf(argv, "%s/harness/nvcc.sh", self->work);
	kb_list_add(argv, kb_sandbox_inside(inside, self, self->nvcc));
}

void kb_bubblewrap_confine(kb_list *argv, const char *bwrap, const char *const *readable, const char *writable)
{
	kb_list_words(argv, "env -i");
	kb_list_add(argv, bwrap);
	kb_list_words(argv, "--unshare-all --die-with-parent --new-session --cap-drop ALL --chdir /");
	add_system(argv);
	for (; *readable != NULL; readable++)
		add_mount(argv, "--ro-bind", *readable, *readable);
	if (writable[0] != '\0')
		add_mount(argv, "--bind-try", writable, writable);
	kb_list_add(argv, "--");
}

void kb_bubblewrap_add(kb_list *argv, const kb_sandbox *self, const kb_list *environment, const char *folder,
                       const char *own)
{
	char inside[PATH_MAX];

	kb_list_add(argv, self->bwrap);
	kb_list_words(argv, "--unshare-all --die-with-parent --new-session --cap-drop ALL --hostname kbundle");
	add_system(argv);
	if (self->with_gpu)
		add_gpu(argv);
	for (size_t i = 0; i < KB_COUNT(work_folders); i++) {
		kb_list_add(argv, work_folders[i].mount);
		kb_list_printf(argv, "%s/%s", work_folders[i].is_shared ? self->work : own, work_folders[i].name);
		kb_list_add(argv, work_folders[i].place);
	}
	if (self->with_gpu)
		add_mps(argv);
	if (self->python[0] != '\0')
		add_mount(argv, "--ro-bind", self->python, KB_SANDBOX_PYTHON);
	/* First, so that a folder that has such a link itself covers the copy. */
	for (size_t i = 0; i + 1 < self->links.count; i += 2) {
		add_mount(argv, "--symlink", self->links.items[i + 1], self->links.items[i]);
		if (!kb_text_equal(kb_sandbox_inside(inside, self, self->links.items[i]), self->links.items[i]))
			add_mount(argv, "--symlink", self->links.items[i + 1], inside);
	}
	add_view(argv, self);
	for (size_t i = 0; i + 1 < self->patched.count; i += 2)
		add_mount(argv, "--ro-bind", self->patched.items[i], self->patched.items[i + 1]);
	if (self->isolates_nvcc)
		isolate_nvcc(argv, self);
	/* Set inside, so that they cannot steer bubblewrap itself. */
	for (size_t i = 0; i < environment->count; i++) {
		const char *entry = environment->items[i];
		size_t len = strcspn(entry, "=");

		kb_list_add(argv, "--setenv");
		kb_list_printf(argv, "%.*s", (int)len, entry);
		kb_list_add(argv, entry + len + 1);
	}
	kb_list_words(argv, "--remount-ro /dev --remount-ro / --chdir");
	kb_list_add(argv, folder);
	kb_list_add(argv, "--");
}
