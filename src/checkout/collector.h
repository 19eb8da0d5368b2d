/* Putting one repository's sources and their proof into a bag, and entering them in its pin. */
#ifndef KB_CHECKOUT_COLLECTOR_H
#define KB_CHECKOUT_COLLECTOR_H

#include "base/error.h"
#include "model/pin.h"
#include "proof/pointer.h"

#include <git2.h>

typedef struct {
	bool allow_dirty, anonymous, by_reference; /* as kbundle(1) describes them */
	kb_listener listener;
} kb_capture_options;

typedef struct {
	kb_capture_options options;
	const char *bag;
	kb_arena *arena;
	kb_pin pin;
	kb_texts *executable;
	size_t proven; /* so far; a tree or a link belongs to the proof if this rose below it */
} kb_collector;

/* A source is `bytes`, or else the one file of `file`, or else, by reference, just the file of `pointer`. */
typedef struct {
	const char *path;
	const kb_buf *bytes;
	kb_fileset *file;
	const kb_pointer *pointer; /* not NULL for a file in Git LFS */
	bool executable, proven;
} kb_source_file;

kb_status kb_collect_source(kb_collector *collector, const kb_source_file *given, kb_error *err);
kb_status kb_collect_object(kb_collector *collector, git_repository *git, const git_oid *id, kb_error *err);
kb_status kb_collect_link(kb_collector *collector, const char *path, const char *target, kb_error *err);

#endif
