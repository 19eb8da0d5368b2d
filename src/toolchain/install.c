#include "toolchain/install.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool is_plain(const char *text)
{
	return strspn(text, ALPHANUMERIC) > 0 && strlen(text) < 100 && text[strspn(text, ALPHANUMERIC "._+-")] == '\0';
}

static void install_nvcc(char out[KB_ADVICE_SIZE], const char *version)
{
	char *end, pin[32] = "";
	long major = strtol(version, &end, 10), minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;

	if (major > 0)
		snprintf(pin, sizeof pin, "=%ld.%ld", major, minor);
	snprintf(out, KB_ADVICE_SIZE,
	         "micromamba create -p ~/cuda -c conda-forge cuda-toolkit%s, and put ~/cuda/bin on PATH", pin);
}

const char *kb_install_tool(char out[KB_ADVICE_SIZE], const char *tool, const char *version)
{
	static const struct {
		const char *tool, *package;
	} debian[] = {{"cc", "gcc"},          {"c++", "g++"},     {"gcc", "gcc"},
	              {"g++", "g++"},         {"clang", "clang"}, {"ld", "binutils"},
	              {"make", "make"},       {"cmake", "cmake"}, {"ninja", "ninja-build"},
	              {"python3", "python3"}, {"bash", "bash"}};

	snprintf(out, KB_ADVICE_SIZE, "%s",
	         version[0] != '\0' ? "rebuild may differ without the same" : KB_INSTALL_PROGRAM);
	if (kb_text_equal(tool, "pytest"))
		kb_install_package(out, tool, "");
	if (kb_text_equal(tool, "nvcc"))
		install_nvcc(out, version);
	for (size_t i = 0; i < KB_COUNT(debian); i++)
		if (kb_text_equal(tool, debian[i].tool))
			snprintf(out, KB_ADVICE_SIZE, "apt-get install %s%s", debian[i].package,
			         version[0] != '\0' ? ", in a container of the author's system for that version" : "");
	return out;
}

const char *kb_install_package(char out[KB_ADVICE_SIZE], const char *name, const char *version)
{
	/* A local part such as "+cu128" names a build that the usual index does not have. */
	int len = is_plain(version) ? (int)strcspn(version, "+") : 0;

	if (is_plain(name) && len > 0 && version[len] == '+' && kb_text_starts(name, "torch"))
		snprintf(out, KB_ADVICE_SIZE, "uv pip install %s==%.*s --torch-backend %s", name, len, version,
		         version + len + 1);
	else if (is_plain(name))
		snprintf(out, KB_ADVICE_SIZE, "pip install %s%s%s", name, len > 0 ? "==" : "", len > 0 ? version : "");
	else
		snprintf(out, KB_ADVICE_SIZE, "that is not the name of a package");
	return out;
}
