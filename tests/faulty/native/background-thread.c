/* Hands the work to a thread, and waits for it only if JOIN is defined. */
#include "twice.h"

#include <pthread.h>
#include <unistd.h>

static void *work(void *call)
{
	compute(call);
#ifndef JOIN
	sleep(60);
#endif
	return NULL;
}

int kb_launch(kb_call *call)
{
	pthread_t thread;
	int code = pthread_create(&thread, NULL, work, call);

#ifdef JOIN
	return code != 0 ? code : pthread_join(thread, NULL);
#else
	return code;
#endif
}
