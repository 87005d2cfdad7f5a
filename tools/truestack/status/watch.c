// SPDX-License-Identifier: GPL-2.0
/*
 * Adding walks up by process and by cgroup, and showing the sums in words and as JSON.
 */
#include "status/watch.h"

#define ROWS_SHOWN	10

static int by_id(const void *a, const void *b)
{
	return order(((const struct account *)a)->id, ((const struct account *)b)->id);
}

static struct account *account_of(struct accounts *accounts, uint64_t id)
{
	struct account key = { id }, *account = intern(&accounts->by_id, &key, sizeof(key), by_id);

	if (!account->listed)
		*APPEND(accounts->all, accounts->nr) = account;
	account->listed = true;
	return account;
}

static void charge(struct account *account, const struct walk *walk)
{
	account->ns += walk->ns;
	if (!walk->end) {
		account->stock++;
	} else if (walk->user) {
		counters_add(&account->ends, walk->end);
		account->guessed += walk->guessed;
	}
}

static void take_walk(const struct walk *walk, void *arg)
{
	struct watch *watch = arg;
	struct account *process = account_of(&watch->processes, walk->pid);

	process->name = walk->comm;
	charge(process, walk);
	charge(account_of(&watch->cgroups, walk->cgroup), walk);
	charge(&watch->total, walk);
}

static uint64_t chains_of(const struct account *account)
{
	return account->ends.walks + account->stock;
}

static int by_chains(const void *a, const void *b)
{
	const struct account *left = *(struct account **)a, *right = *(struct account **)b;

	return order(chains_of(right), chains_of(left)) ?: by_id(left, right);
}

static void close_accounts(struct accounts *accounts, const char *(*name_of)(uint64_t id))
{
	for (size_t i = 0; i < accounts->nr; i++) {
		struct account *account = accounts->all[i];

		counters_sum_up(&account->ends);
		account->name = name_of(account->id) ?: account->name;
	}
	if (accounts->nr)
		qsort(accounts->all, accounts->nr, sizeof(*accounts->all), by_chains);
}

/* A walk has its thread's name, and the host's pid. Only the host's /proc has kthreadd. */
static const char *process_name(uint64_t pid)
{
	return system_says("proc/2/comm", "kthreadd") ?
	       system_read(text_of("proc/%" PRIu64 "/comm", pid)) : NULL;
}

void watch_for(struct watch *watch, unsigned long seconds)
{
	*watch = (struct watch){};
	watch->seconds = listen_to_walks(seconds, take_walk, watch, &watch->lost);
	counters_sum_up(&watch->total.ends);
	close_accounts(&watch->processes, process_name);
	close_accounts(&watch->cgroups, cgroup_path);
}

static double cpu_percent(const struct watch *watch, const struct account *account)
{
	return watch->seconds ? account->ns / 1e7 / watch->seconds : 0;
}

static void print_row(const struct watch *watch, const struct account *account, const char *name)
{
	const struct counters *ends = &account->ends;

	printf("%8" PRIu64 " %6s %7" PRIu64 " %8" PRIu64 " %7s %6.2f  %-16s %s\n",
	       chains_of(account),
	       counters_judged(ends) ? text_of("%.1f%%", counters_whole_percent(ends)) : "-",
	       account->stock, ends->at_depth,
	       ends->walks ? text_of("%.1f", account->ns / 1e3 / ends->walks) : "-",
	       cpu_percent(watch, account), ends->cut ? ends->cut->name + strlen("end_") : "-",
	       printable(name));
}

static const char *process_label(const struct account *account)
{
	return text_of("%" PRIu64 " %s", account->id, account->name);
}

static const char *cgroup_label(const struct account *account)
{
	return account->name ?: text_of("inode %" PRIu64 ", which is gone or hidden", account->id);
}

static void print_table(const struct watch *watch, const struct accounts *accounts,
			const char *heading, const char *(*label)(const struct account *))
{
	printf("\n  CHAINS  WHOLE   STOCK AT DEPTH us EACH  %% CPU  COMMONEST CUT    %s\n",
	       heading);
	for (size_t i = 0; i < accounts->nr && i < ROWS_SHOWN; i++)
		print_row(watch, accounts->all[i], label(accounts->all[i]));
	if (accounts->nr > ROWS_SHOWN)
		printf("--json has %zu more.\n", accounts->nr - ROWS_SHOWN);
}

void watch_print(const struct watch *watch)
{
	const struct account *total = &watch->total;

	if (!watch->processes.nr) {
		print_field("Watched:", "%.1f s, in which no profiler has asked for a chain",
			    watch->seconds);
		return;
	}
	print_field("Watched:", "%.1f s: %" PRIu64 " user chains, for %.2f%% of one CPU",
		    watch->seconds, chains_of(total), cpu_percent(watch, total));
	if (watch->lost)
		print_field("Missed:", "%" PRIu64 " more walks, which came too fast to be read",
			    watch->lost);
	print_table(watch, &watch->processes, "PROCESS", process_label);
	print_table(watch, &watch->cgroups, "CGROUP", cgroup_label);
}

static void account_json(const struct account *account)
{
	printf("\"chains\": ");
	chains_json(&account->ends);
	printf(", \"stock\": %" PRIu64 ", \"guessed\": %" PRIu64 ", \"ns\": %" PRIu64,
	       account->stock, account->guessed, account->ns);
}

static void accounts_json(const struct accounts *accounts, const char *list, const char *id,
			  const char *name)
{
	printf(", \"%s\": [", list);
	for (size_t i = 0; i < accounts->nr; i++) {
		printf("%s{\"%s\": %" PRIu64, i ? ", " : "", id, accounts->all[i]->id);
		json_string(", ", name, accounts->all[i]->name);
		printf(", ");
		account_json(accounts->all[i]);
		putchar('}');
	}
	putchar(']');
}

void watch_json(const struct watch *watch)
{
	printf("{\"seconds\": %.3f, \"lost\": %" PRIu64 ", ", watch->seconds, watch->lost);
	account_json(&watch->total);
	accounts_json(&watch->processes, "processes", "pid", "name");
	accounts_json(&watch->cgroups, "cgroups", "id", "path");
	putchar('}');
}
