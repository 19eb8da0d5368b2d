/* Telling a slower machine from a slower kernel, by two runs' calibrations. */
#ifndef KB_COMPARE_MACHINE_H
#define KB_COMPARE_MACHINE_H

#include "model/result.h"

/* Where the sentence will be read, which decides what it calls the two runs. */
typedef enum { KB_TOLD_IN_RERUN, KB_TOLD_IN_REPORT, KB_TOLD_IN_COMPARE } kb_telling;

/* Fill in `machine` of a comparison that has its verdict. */
kb_status kb_machine_compare(kb_comparison *out, const kb_result *old_result, const kb_result *new_result,
                             kb_telling telling, kb_error *err);

#endif
