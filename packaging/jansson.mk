# What jansson's configure would find on Linux and in Emscripten. Its folder android/ has the public half of that.
JANSSON_FLAGS = -isystem $(debian)/jansson/src -isystem $(debian)/jansson/android -Ijansson -DJSON_HAVE_ATOMIC_BUILTINS=1

jansson/jansson_private_config.h:
	mkdir -p $(@D)
	printf '#define %s 1\n' USE_URANDOM $(addprefix HAVE_,STDINT_H UNISTD_H FCNTL_H SYS_STAT_H SYS_TIME_H SYS_TYPES_H \
		SCHED_H OPEN CLOSE READ GETTIMEOFDAY GETPID SCHED_YIELD ATOMIC_BUILTINS) >$@
