/* Commands that install what a bundle needs. Its text gets into one only if a shell would leave that alone. */
#ifndef KB_TOOLCHAIN_INSTALL_H
#define KB_TOOLCHAIN_INSTALL_H

#define KB_ADVICE_SIZE 512

#define KB_ENV_ADVICE \
	"kbundle env BUNDLE -o DIR --create, with the id or key, installs the author's tools without root, for --env DIR"
#define KB_INSTALL_PROGRAM "install it under /usr, or grant its folder with --mount"
#define KB_INSTALL_LIBRARY "install it, or put its folder on LD_LIBRARY_PATH"
#define KB_INSTALL_MODULE "install it, or name another interpreter with --python"

/* `version` may be empty. Both return `out`. */
const char *kb_install_tool(char out[KB_ADVICE_SIZE], const char *tool, const char *version);
const char *kb_install_package(char out[KB_ADVICE_SIZE], const char *name, const char *version);

#endif
