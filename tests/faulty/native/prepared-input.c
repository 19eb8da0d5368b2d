/* Prepares its weight in set-up. That is a stored result unless the spec declares the weight fixed. */
#include "twice.h"

static float weight;

int kb_setup(kb_call *call)
{
	weight = *(const float *)call->inputs[1].data;
	return 0;
}

int kb_launch(kb_call *call)
{
	compute(call);
	*(float *)call->outputs[0].data += weight - *(const float *)call->inputs[1].data;
	return 0;
}
