#include <kbundle_kernel.h>

int kb_launch(kb_call *call)
{
	for (int t = 0; t < call->output_count; t++)
		for (int64_t i = 0; i < call->outputs[t].count; i++)
			kb_set(&call->outputs[t], i, 3 * kb_get(&call->inputs[t], i));
	return 0;
}
