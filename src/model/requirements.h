/* The entries of "requires" in bundle.json: the features without which a kbundle would misread a run. */
#ifndef KB_MODEL_REQUIREMENTS_H
#define KB_MODEL_REQUIREMENTS_H

#include "base/text.h"

#define KB_REQUIRES_BACKWARD "backward-pass"
#define KB_REQUIRES_DTYPES "more-dtypes"
#define KB_REQUIRES_NAMED_IMPORT "named-import"
#define KB_REQUIRES_OUTPUT "program-output"
#define KB_REQUIRES_SPELLINGS "decomposed-names"
#define KB_REQUIRES_PACKAGES "python-packages"

static inline bool kb_requirement_is_known(const char *name)
{
	return kb_text_equal(name, KB_REQUIRES_BACKWARD) || kb_text_equal(name, KB_REQUIRES_DTYPES) ||
	       kb_text_equal(name, KB_REQUIRES_OUTPUT) || kb_text_equal(name, KB_REQUIRES_PACKAGES) ||
	       kb_text_equal(name, KB_REQUIRES_SPELLINGS) || kb_text_equal(name, KB_REQUIRES_NAMED_IMPORT);
}

#endif
