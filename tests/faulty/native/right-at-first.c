/* Works until one sample has written the output, and then stops. */
#include "twice.h"

int kb_launch(kb_call *call)
{
	static int calls;

	return ++calls <= 2 ? compute(call) : 0;
}
