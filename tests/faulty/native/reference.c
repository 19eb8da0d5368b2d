/* The reference of them all. */
#include "twice.h"

int kb_reference(kb_call *call)
{
	return compute(call);
}
