/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture "files", whose tests run once on each kind of file system. */
#ifndef SELFTESTS_TRUESTACK_PLACES_H
#define SELFTESTS_TRUESTACK_PLACES_H

#include "lib/code.h"
#include "lib/place.h"
#include "test.h"

FIXTURE(files) {
	struct place place;
};

FIXTURE_VARIANT(files) {
	enum file_system kind;
};

FIXTURE_VARIANT_ADD(files, ext) { EXT };
FIXTURE_VARIANT_ADD(files, tmpfs) { TMPFS };
FIXTURE_VARIANT_ADD(files, overlayfs) { OVERLAYFS };

static const char *source_directory;

FIXTURE_SETUP(files)
{
	REQUIRE_ROOT();
	REQUIRE(place_enter(&self->place, variant->kind), "this file system");
	source_directory = self->place.source;
}

FIXTURE_TEARDOWN_PARENT(files)
{
	place_remove(&self->place);
}

/* Put a blob in a file that no walk has seen, and map it as a library is. */
static inline struct code new_file(const struct blob *blob)
{
	struct code code = code_create(source_directory, blob);

	code_map(&code, PROT_READ | PROT_EXEC);
	return code;
}

#endif
