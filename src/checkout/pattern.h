/* The entries of a spec's "sources": files, folders and globs. */
#ifndef KB_CHECKOUT_PATTERN_H
#define KB_CHECKOUT_PATTERN_H

enum {
	KB_MATCH_WITHIN = 1, /* the pattern takes the path, or a folder above it */
	KB_MATCH_BELOW = 2   /* if the path is a folder, the pattern may take something in it */
};

/* Both start at the repository's top. As in a shell, "*" stays within one name and "**" crosses folders. */
unsigned kb_pattern_match(const char *pattern, const char *path);

#endif
