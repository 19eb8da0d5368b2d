/* Commands that install what a bundle needs. Its text gets into one only if a shell would leave that alone. */
#ifndef KB_TOOLCHAIN_INSTALL_H
#define KB_TOOLCHAIN_INSTALL_H

#define KB_ADVICE_SIZE 512

/* `version` may be empty. Both return `out`. */
const char *kb_install_tool(char out[KB_ADVICE_SIZE], const char *tool, const char *version);
const char *kb_install_package(char out[KB_ADVICE_SIZE], const char *name, const char *version);

#endif
