// SPDX-License-Identifier: GPL-2.0
/*
 * The format of perf.data, as a file and as a pipe's content.
 */
#include <byteswap.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "chains.h"
#include "explain/recording.h"

#define MAGIC			0x32454c4946524550	/* "PERFILE2" */
#define PIPE_HEADER_BYTES	16
#define FEATURE_BUILD_ID	2

/* Records that perf itself writes */
enum { ATTR = 64, TRACING_DATA = 66, BUILD_ID, AUXTRACE = 71, COMPRESSED = 81, COMPRESSED2 = 83 };

struct section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct section attrs;
	struct section data;
	struct section unused;
	uint64_t features[4];
};

struct event_id {
	uint64_t id;
	const struct perf_event_attr *attr;
};

/* A sample starts with those of these words that its event asks for, and any other record ends with those. */
static const uint64_t sample_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ADDR,
	PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU, PERF_SAMPLE_PERIOD, 0
};

static const uint64_t trailer_fields_from_end[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_CPU, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_ID,
	PERF_SAMPLE_TIME, PERF_SAMPLE_TID, 0
};

static struct {
	const char *path;
	const char *bytes;
	uint64_t size;
	const struct perf_event_attr *first_attr;
	struct event_id *ids;
	size_t nr_ids;
	bool has_chains;
	bool has_user_chains;
} input;

static _Noreturn void reject(void)
{
	errx(EXIT_TROUBLE, "%s is cut short or damaged", input.path);
}

static const void *at(uint64_t offset, uint64_t size)
{
	if (offset > input.size || size > input.size - offset)
		reject();
	return input.bytes + offset;
}

/* Return: @size bytes that start at a word after the header. */
const void *record_bytes(const struct record *record, size_t word, size_t size)
{
	if (word > record->nr || size > (record->nr - word) * sizeof(uint64_t))
		reject();
	return record->words + word;
}

static uint64_t word_of(const struct record *record, size_t word)
{
	return *(const uint64_t *)record_bytes(record, word, sizeof(uint64_t));
}

static const char *string_in(const struct perf_event_header *header, size_t offset)
{
	const char *text = (const char *)header + offset;

	if (offset >= header->size || !memchr(text, '\0', header->size - offset))
		reject();
	return text;
}

const char *record_string(const struct record *record, size_t word)
{
	return string_in(record->header, sizeof(*record->header) + word * sizeof(uint64_t));
}

/* Return: how many of @fields the event has before @field, or in all for 0. */
static size_t position(const struct perf_event_attr *attr, const uint64_t *fields, uint64_t field)
{
	size_t nr = 0;

	for (; *fields != field; fields++)
		nr += !!(attr->sample_type & *fields);
	return nr;
}

/* Return: the word for PERF_SAMPLE_TID, _TIME, _ID or _IDENTIFIER, or NULL. */
const uint64_t *record_field(const struct record *record, uint64_t field)
{
	const struct perf_event_attr *attr = record->attr;
	bool sample = record->header->type == PERF_RECORD_SAMPLE;

	if (!(attr->sample_type & field) || (!sample && !attr->sample_id_all))
		return NULL;
	return record_bytes(record, sample ? position(attr, sample_fields, field) :
			    record->nr - 1 - position(attr, trailer_fields_from_end, field), sizeof(uint64_t));
}

/* Return: the words that a sample's counts take, from @word on. */
static size_t read_words(const struct record *record, size_t word)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	uint64_t format = record->attr->read_format;
	size_t each = 1 + __builtin_popcountll(format & ~(times | PERF_FORMAT_GROUP));

	return __builtin_popcountll(format & times) +
	       (format & PERF_FORMAT_GROUP ? 1 + each * (uint32_t)word_of(record, word) : each);
}

/* Return: the length and entries of a sample's or a deferred chain, or NULL. */
const uint64_t *record_chain(const struct record *record)
{
	size_t word = 1;

	if (record->header->type == PERF_RECORD_SAMPLE) {
		if (!(record->attr->sample_type & PERF_SAMPLE_CALLCHAIN))
			return NULL;
		word = position(record->attr, sample_fields, 0);
		if (record->attr->sample_type & PERF_SAMPLE_READ)
			word += read_words(record, word);
	}
	if (word_of(record, word) >= record->nr - word)
		reject();
	return record->words + word;
}

static void add_event(const struct perf_event_attr *attr, const uint64_t *ids, size_t nr)
{
	bool chains = attr->sample_type & PERF_SAMPLE_CALLCHAIN;

	input.first_attr = input.first_attr ?: attr;
	input.has_chains |= chains;
	input.has_user_chains |= chains && !attr->exclude_callchain_user;
	while (nr--)
		*APPEND(input.ids, input.nr_ids) = (struct event_id){ ids[nr], attr };
}

/* The older forms of an attribute end before sample_max_stack. */
static const struct perf_event_attr *copy_attr(const void *bytes, size_t size)
{
	struct perf_event_attr *attr = must(calloc(1, sizeof(*attr)));

	return memcpy(attr, bytes, size < sizeof(*attr) ? size : sizeof(*attr));
}

static void add_piped_event(const struct record *record)
{
	size_t size = word_of(record, 0) >> 32, words = size / sizeof(uint64_t);

	add_event(copy_attr(record_bytes(record, 0, size), size), record->words + words, record->nr - words);
}

/* After the header come a pid, 24 bytes for the id, and the path. */
static void add_build_id(struct perf_file *file, const struct perf_event_header *header)
{
	const size_t id = sizeof(*header) + sizeof(uint32_t);

	*APPEND(file->build_ids, file->nr_build_ids) =
		(struct build_id){ string_in(header, id + 24), (const uint8_t *)header + id };
}

/* Return: the size of what follows the record, beyond that in its header. */
static uint64_t take_record(struct perf_file *file, const struct perf_event_header *header)
{
	struct record record = { header, NULL, (const void *)(header + 1),
				 (header->size - sizeof(*header)) / sizeof(uint64_t) };

	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_SAMPLE:
	case RECORD_CALLCHAIN_DEFERRED:
		*APPEND(file->records, file->nr_records) = record;
		break;
	case ATTR:
		add_piped_event(&record);
		break;
	case BUILD_ID:
		add_build_id(file, header);
		break;
	case TRACING_DATA:
		if (header->size < sizeof(*header) + sizeof(uint32_t))
			reject();
		return *(const uint32_t *)record.words;
	case AUXTRACE:
		return word_of(&record, 0);
	case COMPRESSED:
	case COMPRESSED2:
		errx(EXIT_TROUBLE, "%s is compressed: unpack it with perf inject -i FILE -o NEW-FILE", input.path);
	}
	return 0;
}

static const struct perf_event_header *header_at(uint64_t offset)
{
	const struct perf_event_header *header = at(offset, sizeof(*header));

	if (header->size < sizeof(*header))
		reject();
	return at(offset, header->size);
}

static void read_records(struct perf_file *file, struct section data)
{
	at(data.offset, data.size);
	for (uint64_t offset = data.offset; offset - data.offset < data.size;) {
		const struct perf_event_header *header = header_at(offset);
		uint64_t more = take_record(file, header);

		at(offset + header->size, more);
		offset += header->size + more;
	}
}

/* Each feature has a section, and those are listed after the data. */
static void read_build_ids(struct perf_file *file, const struct file_header *header)
{
	unsigned int earlier = __builtin_popcountll(header->features[0] & ((1 << FEATURE_BUILD_ID) - 1));
	const struct section *ids;

	if (!(header->features[0] & 1 << FEATURE_BUILD_ID))
		return;
	ids = at(header->data.offset + header->data.size + earlier * sizeof(*ids), sizeof(*ids));
	for (uint64_t offset = ids->offset; offset - ids->offset < ids->size; offset += header_at(offset)->size)
		add_build_id(file, header_at(offset));
}

static void read_sections(struct perf_file *file)
{
	const struct file_header *header = at(0, sizeof(*header));
	const char *attrs = at(header->attrs.offset, header->attrs.size);
	uint64_t size = header->attr_size - sizeof(struct section);

	if (!header->data.size)
		errx(EXIT_TROUBLE, "%s is unfinished: perf is still recording, or was killed", input.path);
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
		reject();
	for (uint64_t i = 0; i < header->attrs.size / header->attr_size; i++) {
		const char *attr = attrs + i * header->attr_size;
		const struct section *ids = (const void *)(attr + size);

		add_event(copy_attr(attr, size), at(ids->offset, ids->size), ids->size / sizeof(uint64_t));
	}
	read_records(file, header->data);
	read_build_ids(file, header);
}

static void map_input(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat stat;
	uint64_t magic = 0;

	if (fd < 0 && errno == ENOENT)
		errx(EXIT_TROUBLE, "%s does not exist: make a recording with perf record -g", path);
	if (fd < 0 || fstat(fd, &stat))
		err(EXIT_TROUBLE, "%s", path);
	if (!S_ISREG(stat.st_mode))
		errx(EXIT_TROUBLE, "%s is not a plain file: record into one, without --threads or --kcore", path);
	input.path = path;
	input.size = stat.st_size;
	if (input.size >= sizeof(magic)) {
		input.bytes = mmap(NULL, input.size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (input.bytes == MAP_FAILED)
			err(EXIT_TROUBLE, "%s", path);
		magic = *(const uint64_t *)input.bytes;
	}
	if (!memcmp(&magic, ELFMAG, SELFMAG))
		usage_error("%s is a program or library, so give an address in it too", path);
	if (magic == bswap_64(MAGIC))
		errx(EXIT_TROUBLE, "%s is from a big-endian machine, which explain cannot read", path);
	if (magic != MAGIC)
		errx(EXIT_TROUBLE, "%s is not a recording of perf's", path);
}

static int by_id(const void *a, const void *b)
{
	uint64_t left = ((const struct event_id *)a)->id, right = ((const struct event_id *)b)->id;

	return (left > right) - (left < right);
}

static int by_time(const void *a, const void *b)
{
	const struct record *left = a, *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return (left->header > right->header) - (left->header < right->header);
}

/* All events keep their id in one place. What perf has made up has the id 0. */
static void find_event(struct record *record)
{
	const struct event_id *found = NULL;
	const uint64_t *id, *time;

	record->attr = input.first_attr;
	id = record_field(record, PERF_SAMPLE_IDENTIFIER) ?: record_field(record, PERF_SAMPLE_ID);
	if (id && input.ids)
		found = bsearch(&(struct event_id){ *id }, input.ids, input.nr_ids, sizeof(*found), by_id);
	if (found)
		record->attr = found->attr;
	time = record_field(record, PERF_SAMPLE_TIME);
	record->time = time ? *time : 0;
}

/* Exits with a message unless it is a recording with user chains from the kernel. */
void perf_file_read(struct perf_file *file, const char *path)
{
	*file = (struct perf_file){ path };
	map_input(path);
	if (*(const uint64_t *)at(sizeof(uint64_t), sizeof(uint64_t)) == PIPE_HEADER_BYTES)
		read_records(file, (struct section){ PIPE_HEADER_BYTES, input.size - PIPE_HEADER_BYTES });
	else
		read_sections(file);
	if (!input.has_chains)
		errx(EXIT_TROUBLE, "%s has no call chains: record with perf record -g", path);
	if (!input.has_user_chains)
		errx(EXIT_TROUBLE, "%s has no user chains from the kernel: record with plain -g, not dwarf or lbr",
		     path);

	if (input.ids)
		qsort(input.ids, input.nr_ids, sizeof(*input.ids), by_id);
	for (size_t i = 0; i < file->nr_records; i++)
		find_event(&file->records[i]);
	if (file->records)
		qsort(file->records, file->nr_records, sizeof(*file->records), by_time);
}
