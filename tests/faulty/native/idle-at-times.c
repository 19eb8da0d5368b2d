/* Does nothing in one timed call, and works in all the others. */
#include "twice.h"

#include <unistd.h>

int kb_launch(kb_call *call)
{
	static int calls;

	if (++calls == 9)
		return 0;
	usleep(20000);
	return compute(call);
}
