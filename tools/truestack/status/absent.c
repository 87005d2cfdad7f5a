// SPDX-License-Identifier: GPL-2.0
/*
 * Why truestack is not in the running kernel.
 */
#include <libgen.h>

#include "status/system.h"

#define DKMS	"var/lib/dkms/truestack/" TRUESTACK_VERSION "/"
#define LOAD	"sudo modprobe truestack"

static bool mentions(const char *path, const char *text)
{
	const char *found = system_read(path);

	return found && strstr(found, text);
}

/* Return: the name of an enabled live patch that replaces @function, or NULL. */
const char *live_patch_of(const char *function)
{
	char **path = system_find(text_of("sys/kernel/livepatch/*/vmlinux/%s,*", function));

	for (; *path; path++) {
		char *patch = dirname(dirname(*path));

		if (system_says(text_of("%s/enabled", patch), "1"))
			return basename(patch);
	}
	return NULL;
}

/* A line is "name (count) R I ...", with the I if someone changes where the function goes. */
static bool is_redirected(void)
{
	char *rest = system_read("sys/kernel/tracing/enabled_functions"), *line;

	while ((line = strsep(&rest, "\n")))
		if (!strncmp(line, MAIN_TARGET " ", strlen(MAIN_TARGET " ")))
			return strstr(line, " I ") || strstr(line, " I\t");
	return false;
}

/* Return: why DKMS has skipped this kernel, or NULL. dkms.conf leaves that in a second line. */
static const char *obstacle(const char *kernel)
{
	char *rest = system_read(text_of(DKMS "verdict-%s", kernel));

	strsep(&rest, "\n");
	return strsep(&rest, "\n");
}

static struct problem why_unbuilt(const char *kernel)
{
	const char *log = DKMS "build/make.log", *reason = obstacle(kernel);

	if (!system_has(text_of("lib/modules/%s/build/Makefile", kernel)))
		return (struct problem){
			"no_headers", "The module is not built, since this kernel's headers are missing.",
			text_of("Install linux-headers-%s (or kernel-devel), then: " LOAD, kernel) };
	if (reason)
		return (struct problem){
			"unsupported_kernel", text_of("The module cannot serve this kernel: %s.", reason),
			"Boot another kernel, or build one with truestack in its tree." };
	if (mentions(log, kernel))
		return (struct problem){
			"build_failed", "DKMS has failed to build the module for this kernel.",
			text_of("The cause is in /%s.", log) };
	return (struct problem){ "not_built", "The module is not built for this kernel.",
				 "sudo dkms autoinstall && " LOAD };
}

static bool needs_signature(void)
{
	const char *lockdown = system_read("sys/kernel/security/lockdown");

	return system_says("sys/module/module/parameters/sig_enforce", "Y") ||
	       (lockdown && !strstr(lockdown, "[none]"));
}

struct problem why_absent(const char *kernel)
{
	const char *patch = live_patch_of(MAIN_TARGET);

	if (system_has("sys/module/truestack") && !system_has("sys/module/truestack/initstate"))
		return (struct problem){ "start_failed", "It is built into this kernel, but has failed to start.",
					 "Look for a failed allocation in dmesg." };
	if (system_says("proc/sys/kernel/ftrace_enabled", "0"))
		return (struct problem){
			"ftrace_off", "The module attaches by ftrace, and kernel.ftrace_enabled is 0.",
			"sudo sysctl kernel.ftrace_enabled=1 && " LOAD };
	if (patch)
		return (struct problem){
			"live_patch",
			text_of("The live patch %s has replaced " MAIN_TARGET ", as the module must.", patch),
			"Boot a kernel that has the fix, or disable the patch, then: " LOAD };
	if (is_redirected())
		return (struct problem){
			"redirected", "A probe or another module has redirected " MAIN_TARGET ".",
			"Remove it (see /sys/kernel/tracing/enabled_functions), then: " LOAD };
	if (system_says("proc/sys/kernel/modules_disabled", "1"))
		return (struct problem){ "modules_disabled", "kernel.modules_disabled is 1.",
					 "Reboot, and let the module load before that is set." };
	if (!mentions(text_of("lib/modules/%s/modules.dep", kernel), "/truestack.ko"))
		return why_unbuilt(kernel);
	if (needs_signature())
		return (struct problem){
			"signature", "The module is built, but this kernel loads only those with a trusted key.",
			"Enrol DKMS's key: sudo mokutil --import /var/lib/dkms/mok.pub, and reboot." };
	return (struct problem){ "not_loaded", "The module is built, but nothing has loaded it.",
				 LOAD "; if that fails, dmesg has the cause." };
}
