// SPDX-License-Identifier: GPL-2.0
/*
 * Limiting truestack to one cgroup, or exempting one.
 *
 * A setting is a path in cgroup v2, and no reference to a cgroup. So it can be made before
 * its cgroup is, as at boot, and it outlasts the restart of a service, which makes a new one.
 */
#define pr_fmt(fmt) "truestack: " fmt

#include <linux/cgroup.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>

#include "kernel/kernel.h"

#define PATH_BYTES	512
#define FORGET_BATCH	32

/* @text has a slash before each of its @level names, and no other. */
struct cgroup_path {
	unsigned int level;
	unsigned int len;
	char text[PATH_BYTES];
};

/* @path is NULL or one of @slots. Boot parameters are set before memory can be allocated. */
struct setting {
	const struct cgroup_path __rcu *path;
	struct cgroup_path slots[2];
};

static struct setting only, except;

DEFINE_STATIC_KEY_FALSE(ts_has_scope);

static bool is_under(struct cgroup *cgroup, const struct cgroup_path *path)
{
	unsigned int left = path->len, len;
	const char *name;

	cgroup = cgroup_ancestor(cgroup, path->level);
	if (!cgroup)
		return false;
	for (; cgroup->level; cgroup = cgroup_parent(cgroup)) {
		/* cgroup v2 renames nothing. */
		name = (__force const char *)cgroup->kn->name;
		len = strnlen(name, left);
		if (len == left || path->text[left - len - 1] != '/' ||
		    memcmp(path->text + left - len, name, len))
			return false;
		left -= len + 1;
	}
	return true;
}

/* This can run in an NMI. */
bool __ts_in_scope(struct task_struct *task)
{
	const struct cgroup_path *wanted, *exempt;
	struct cgroup *cgroup;
	bool in;

	rcu_read_lock();
	cgroup = task_dfl_cgroup(task);
	wanted = rcu_dereference(only.path);
	exempt = rcu_dereference(except.path);
	in = (!wanted || is_under(cgroup, wanted)) && !(exempt && is_under(cgroup, exempt));
	rcu_read_unlock();
	return in;
}

/* Return: the address space of a process that is followed, and has no thread in scope; or NULL. */
static struct mm_struct *needless_mm(struct task_struct *leader)
{
	struct mm_struct *mm = NULL;
	struct task_struct *thread;

	for_each_thread(leader, thread) {
		if (__ts_in_scope(thread))
			return NULL;
		mm = mm ?: READ_ONCE(thread->mm);
	}
	return mm && ts_process_find(mm) ? mm : NULL;
}

/* Stop following the processes that a new setting or a move has left out. */
void ts_forget_out_of_scope(void)
{
	struct mm_struct *batch[FORGET_BATCH];
	struct task_struct *leader;
	unsigned int nr, i;

	if (!static_branch_unlikely(&ts_has_scope))
		return;
	do {
		nr = 0;
		rcu_read_lock();
		for_each_process(leader) {
			batch[nr] = needless_mm(leader);
			if (batch[nr] && ++nr == FORGET_BATCH)
				break;
		}
		rcu_read_unlock();
		for (i = 0; i < nr; i++)
			ts_forget_process(batch[i]);
		cond_resched();
	} while (nr == FORGET_BATCH);
}

/* Return: NULL, or what is wrong with the @len bytes of @text. */
static const char *parse(struct cgroup_path *path, const char *text, size_t len)
{
	const char *end = text + len;

	if (*text != '/')
		return "must start with a slash, as in /proc/PID/cgroup";
	if (len >= PATH_BYTES)
		return "is too long";
	path->level = 0;
	path->len = 0;
	for (; text < end; text += len + 1) {
		len = strcspn(text, "/\n");
		if (text[len] == '\n' && text + len < end)
			return "has more than one line";
		if (!len)
			continue;
		if (!strncmp(text, "..", len))
			return "has . or .. in it";
		path->len += sprintf(path->text + path->len, "/%.*s", (int)len, text);
		path->level++;
	}
	return NULL;
}

/* The module's lock on its parameters is held. */
static int set_path(const char *text, const struct kernel_param *param)
{
	struct setting *setting = param->arg;
	struct cgroup_path *path = NULL;
	size_t len = strlen(text);
	const char *mistake;

	len -= len && text[len - 1] == '\n';
	if (len) {
		path = &setting->slots[rcu_access_pointer(setting->path) == setting->slots];
		mistake = parse(path, text, len);
		if (mistake) {
			pr_err("the path for %s %s\n", param->name, mistake);
			return -EINVAL;
		}
	}
	rcu_assign_pointer(setting->path, path);
	if (rcu_access_pointer(only.path) || rcu_access_pointer(except.path))
		static_branch_enable(&ts_has_scope);
	else
		static_branch_disable(&ts_has_scope);
	if (ts_is_ready()) {
		/* After this the other slot has no reader. */
		synchronize_rcu();
		ts_forget_out_of_scope();
	}
	return 0;
}

static int get_path(char *buffer, const struct kernel_param *param)
{
	const struct setting *setting = param->arg;
	const struct cgroup_path *path = rcu_dereference_protected(setting->path, true);

	return sprintf(buffer, "%s\n", !path ? "" : path->level ? path->text : "/");
}

static const struct kernel_param_ops path_ops = { .set = set_path, .get = get_path };

module_param_cb(only_cgroup, &path_ops, &only, 0644);
MODULE_PARM_DESC(only_cgroup, "Serve only this cgroup and those below it (default: all)");
module_param_cb(except_cgroup, &path_ops, &except, 0644);
MODULE_PARM_DESC(except_cgroup, "Leave this cgroup and those below it the stock chains");
