// SPDX-License-Identifier: GPL-2.0
/*
 * Folded stacks, and the flame graph that a renderer makes of them. A line of folded
 * stacks is the frames from the outermost on, with ";" between them, a space and a count.
 */
#include <unistd.h>

#include "record/record.h"

/* Write a name so that it is one frame, and so that XML can hold it. */
static void put_name(FILE *line, const char *name)
{
	char *text = printable(name), *space = strrchr(text, ' ');

	/* A renderer would take a number at the end for another count. */
	if (space && strspn(space + 1, "0123456789.") == strlen(space + 1))
		*space = '_';
	for (char *c = text; (c = strchr(c, ';'));)
		*c = ':';
	fputs(text, line);
	free(text);
}

void fold_sample(struct profile *profile, const struct sample *sample)
{
	char *text;
	size_t size;
	FILE *line = must(open_memstream(&text, &size));

	put_name(line, *sample->comm ? sample->comm : "[unknown]");
	for (const struct frame *frame = sample->frames + sample->nr; frame-- > sample->frames;) {
		const char *name = frame->symbol ?: frame->file ? basename(frame->file) : "unknown";
		bool bare = frame->symbol || *name == '[';

		fputs(bare ? ";" : ";[", line);
		put_name(line, name);
		fputs(bare ? "" : "]", line);
	}
	fclose(line);
	tally_add(&profile->stacks, must(text));
	free(text);
}

/* Return: false, with a message and no file left, unless all of @text could be written. */
static bool write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");
	bool written = file && fputs(text, file) >= 0;

	if (file && !fclose(file) && written)
		return true;
	warn("cannot write %s", path);
	if (file)
		unlink(path);
	return false;
}

bool write_folded(const struct profile *profile, const char *path)
{
	size_t nr, size;
	const struct tally *stacks = tally_list(profile->stacks, &nr);
	char *text;
	FILE *lines = must(open_memstream(&text, &size));

	for (size_t i = 0; i < nr; i++)
		fprintf(lines, "%s %" PRIu64 "\n", stacks[i].text, stacks[i].count);
	fclose(lines);
	return write_file(path, must(text));
}

/* Debian has FlameGraph's script within a Perl module, where it is not always executable. */
bool write_picture(const char *folded, const char *path)
{
	const char *input = *folded == '/' ? folded : text_of("./%s", folded), *picture = NULL;
	const char *const script = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";
	const char *const renderers[][6] = {
		{ "flamegraph.pl", "--hash", "--", input },
		{ "inferno-flamegraph", "--hash", "--", input },
		{ access(script, R_OK) ? NULL : "perl", script, "--hash", "--", input },
	};
	int status;

	for (size_t i = 0; i < COUNT_OF(renderers) && renderers[i][0] && !picture; i++)
		picture = output_of(renderers[i], false, &status);
	if (picture && !status)
		return write_file(path, picture);
	if (picture)
		warnx("the renderer has failed to draw %s", folded);
	else
		warnx("no renderer is installed to draw %s: it needs flamegraph.pl (the package %s) or inferno-flamegraph",
		      folded, "libdevel-nytprof-perl or flamegraph");
	return false;
}
