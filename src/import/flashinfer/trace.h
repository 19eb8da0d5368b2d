/*
 * FlashInfer-Bench's Trace format. A definition says what a kernel computes, and a solution implements it. A trace
 * names both, and holds a workload and what its evaluation found. Faults are KB_EINPUT.
 */
#ifndef KB_IMPORT_FLASHINFER_TRACE_H
#define KB_IMPORT_FLASHINFER_TRACE_H

#include "model/result.h"

typedef struct {
	const char *definition, *solution; /* by name */
	const char *uuid;                  /* of the workload; NULL in early files */
	json_t *axes, *inputs;

	const char *status, *timestamp;
	const char *hardware;
	kb_pairs libraries;
	json_t *correctness; /* NULL unless the output was compared */
	kb_maybe_number max_absolute_error, max_relative_error, matched_ratio;
	kb_maybe_number latency_ms, reference_latency_ms, speedup;
} kb_trace;

typedef struct {
	const char *name, *dtype;
	kb_texts shape; /* the names of axes; absent for a Python number */
} kb_trace_tensor;
typedef KB_ARRAY(kb_trace_tensor) kb_trace_tensors;

typedef struct {
	const char *name, *operation, *reference;
	json_t *axes;
	kb_trace_tensors inputs, outputs;
} kb_definition;

typedef struct {
	const char *path, *content;
} kb_solution_file;

typedef struct {
	const char *language, *entry_point;
	kb_maybe_bool takes_outputs; /* as arguments after the inputs, instead of returning them */
	KB_ARRAY(kb_solution_file) files;
} kb_solution;

/* Where a workload gets one input from. */
typedef enum { KB_INPUT_RANDOM = 1, KB_INPUT_SCALAR, KB_INPUT_SAFETENSORS } kb_trace_input_kind;

typedef struct {
	kb_trace_input_kind kind;
	json_t *value;
	const char *path, *key;
} kb_trace_input;

/* Whether this is a workload alone, as a dataset also stores them. */
bool kb_trace_is_workload(const json_t *written);

kb_status kb_trace_read(kb_trace *out, const json_t *written, kb_arena *arena, kb_error *err);
kb_status kb_definition_read(kb_definition *out, const json_t *written, kb_arena *arena, kb_error *err);
kb_status kb_solution_read(kb_solution *out, const json_t *written, kb_arena *arena, kb_error *err);

/* An input that the workload does not mention is random. */
kb_status kb_trace_input_read(kb_trace_input *out, const kb_trace *trace, const char *name, kb_arena *arena,
                              kb_error *err);

/* A tensor's sizes in this workload, as a list that the arena keeps. */
kb_status kb_trace_shape(json_t **out, const kb_trace_tensor *tensor, const kb_definition *definition,
                         const kb_trace *trace, kb_arena *arena, kb_error *err);

#endif
