/* What a run is called in claims and tables. Collections store what follows from these, so they never change. */
#ifndef KB_VERIFY_IDENTITY_H
#define KB_VERIFY_IDENTITY_H

#include "base/buf.h"
#include "base/json.h"
#include "model/result.h"

#define KB_LABEL_SIZE 512

/* Its name in a matrix; for PyTorch "candidate", "eager" or the backend with any other mode; else the bundle's. */
const char *kb_result_implementation(char out[KB_LABEL_SIZE], const kb_result *result);

const char *kb_result_workload(const kb_result *result);

/* The axes, parameters and any dtype, as an object. NULL if memory ran out. */
json_t *kb_result_axes(const kb_result *result);
/* The same as "n=512 dtype=fp16". */
void kb_axes_write(kb_buf *out, const json_t *axes);
void kb_result_write_axes(kb_buf *out, const kb_result *result);

/* What runs of one workload on one device share. */
kb_status kb_result_case_key(char out[KB_ID_SIZE], const kb_result *result, kb_error *err);

#endif
