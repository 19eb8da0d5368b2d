#include "device/host.h"

#include "base/file.h"
#include "base/text.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

enum { VALUE_SIZE = 200 };

/* Append the value of the first line like "key : value" or KEY="value". */
static bool read_value(kb_buf *out, const char *path, const char *key)
{
	kb_buf text = {0};
	kb_error ignored;
	size_t len = 0;

	kb_file_read(&text, path, 16 * KB_MIB, &ignored);
	for (const char *line = kb_buf_text(&text); *line != '\0' && len == 0; line += strspn(line, "\n")) {
		if (kb_text_starts(line, key)) {
			line += strlen(key);
			line += strspn(line, " \t:=\"");
			len = strcspn(line, "\"\n");
			while (len > 0 && line[len - 1] == ' ')
				len--;
			kb_buf_add(out, line, len);
		}
		line += strcspn(line, "\n");
	}
	kb_buf_dispose(&text);
	return len > 0;
}

static const char *cpu_name(const struct utsname *system, kb_arena *arena)
{
	kb_buf name = {0};
	const char *value;

	/* Arm has no model name, but its part number tells the cores apart. */
	if (!read_value(&name, "/proc/cpuinfo", "model name")) {
		kb_buf_printf(&name, "%s CPU ", system->machine);
		read_value(&name, "/proc/cpuinfo", "CPU implementer");
		kb_buf_puts(&name, ":");
		read_value(&name, "/proc/cpuinfo", "CPU part");
	}
	value = kb_arena_clip(arena, kb_buf_text(&name), VALUE_SIZE);
	kb_buf_dispose(&name);
	return value;
}

kb_device kb_host_cpu(kb_arena *arena)
{
	struct utsname system = {0};

	uname(&system);
	return (kb_device){
	        .kind = "cpu", .name = cpu_name(&system, arena), .architecture = kb_arena_copy(arena, system.machine)};
}

kb_software kb_host_software(kb_arena *arena)
{
	struct utsname system = {0};
	kb_buf release = {0};
	kb_software software;

	uname(&system);
	read_value(&release, "/etc/os-release", "PRETTY_NAME");
	/* After its version, a kernel's release may name whoever built it. */
	system.release[strspn(system.release, "0123456789.")] = '\0';
	software = (kb_software){.operating_system = kb_arena_clip(arena, kb_buf_text(&release), VALUE_SIZE),
	                         .kernel = kb_arena_printf(arena, "%s %s", system.sysname, system.release),
	                         .libc = kb_arena_printf(arena, "glibc %s", gnu_get_libc_version()),
	                         .cpu = cpu_name(&system, arena)};
	kb_buf_dispose(&release);
	return software;
}
