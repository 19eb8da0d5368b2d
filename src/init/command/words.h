/* What the words in a benchmark's output usually mean, as patterns, and how they become names in a spec. */
#ifndef KB_INIT_COMMAND_WORDS_H
#define KB_INIT_COMMAND_WORDS_H

#include "base/arena.h"
#include "model/quantity.h"

#define KB_PLUS_MINUS "(?:±|\\+/?-)"
#define KB_WORD(list) "(?i)(?<![a-z])(" list ")(?![a-z])"
/* A number that counts repetitions, that was measured, or that describes the machine, tells no cases apart. */
#define KB_WORDS_NO_AXIS \
	KB_WORD("iter\\w*|runs?|reps?|repeats?|repetitions?|trials?|steps?|samples?|epochs?|rounds?|launch|warmup|index|" \
	        "cycles|speedup|err\\w*|diff|checksum|sum|time\\w*|latency|elapsed|bandwidth|flops|loss|pid|mem\\w*|" \
	        "min|max|std\\w*|mean|avg|median|version|driver|capability|clock|sms|cores")
/* Nor does an address, or a number with more decimals than anyone chooses. */
#define KB_WORDS_MEASURED "^0x|\\.\\d{4}"
#define KB_WORDS_IMPLEMENTATION KB_WORD("provider|impl\\w*|backend|variant|method|algo\\w*|kernel|library")
#define KB_WORDS_PASS KB_WORD("((fwd|bwd|forward|backward)[ +_]*)+")
#define KB_WORDS_TYPICAL KB_WORD("median|p?50|mean|avg|average")
#define KB_WORDS_SPREAD KB_WORD("std(\\W*dev|ev|err)?|sd|deviation|variance|iqr|jitter|noise")
#define KB_WORDS_PER_CALL \
	"(?i:(?:(?<![a-z])per[ _-]|/)(?:iter(?:ation)?|it|call|run|rep|launch|loop|step|kernel|op)(?![a-z]))"
#define KB_WORDS_ATYPICAL \
	KB_WORD("min\\w*|max\\w*|std\\w*|var|total|per|p?(5|10|20|25|75|80|90|95|99)|best|worst|cpu|warm\\w*")

/* The unit that a label such as "time_ms" or "Triton (GB/s)" ends with, or NULL. `*rest` is the label without it. */
const char *kb_words_unit(const char **rest, const char *label, kb_arena *arena);

kb_quantity kb_words_quantity(const char *unit);
bool kb_words_is_rate(const char *unit);

/* The first, unless only the second is a time. Either may be NULL. */
const char *kb_words_better_unit(const char *first, const char *second);

/* A name for an axis that is not yet in `taken`, to which it is added. `label` may be NULL. */
const char *kb_words_axis(kb_texts *taken, const char *label, kb_arena *arena);

#endif
