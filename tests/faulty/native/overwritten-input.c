/* Uses its input as scratch space. That is a fault unless the spec declares it. */
#include "twice.h"

int kb_launch(kb_call *call)
{
	twice(call->inputs[0].data, call->inputs[0].data, call->inputs[0].count);
	memmove(call->outputs[0].data, call->inputs[0].data, (size_t)call->outputs[0].count * sizeof(float));
	return 0;
}
