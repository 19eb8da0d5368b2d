/* Counts on the result being there already. */
#include "twice.h"

int kb_launch(kb_call *call)
{
	(void)call;
	return 0;
}
