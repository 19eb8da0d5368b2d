/* The files at the top of a bag. */
#ifndef KB_ARCHIVE_LAYOUT_H
#define KB_ARCHIVE_LAYOUT_H

#include <string.h>

#define KB_FORMAT 1

#define KB_BAGIT "bagit.txt"
#define KB_BAG_INFO "bag-info.txt"
#define KB_PUBLIC_KEY "minisign.pub"
#define KB_TAG_MANIFEST "tagmanifest-sha256.txt"
#define KB_SIGNATURE "tagmanifest-sha256.txt.minisig"
#define KB_MANIFEST "manifest-sha256.txt"
#define KB_PAYLOAD "data/"

#define KB_BAGIT_TEXT "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"

/* In the order of the tar file. */
#define KB_TAG_FILES KB_BAGIT, KB_BAG_INFO, KB_PUBLIC_KEY, KB_TAG_MANIFEST, KB_SIGNATURE, KB_MANIFEST
/* In the order of the tag manifest. */
#define KB_SIGNED_FILES KB_BAGIT, KB_BAG_INFO, KB_MANIFEST, KB_PUBLIC_KEY
#define KB_TAG_COUNT 6

/* The place of `path` among the tag files, or KB_TAG_COUNT if it is none. */
static inline int kb_tag_index(const char *path)
{
	static const char *const tags[KB_TAG_COUNT] = {KB_TAG_FILES};
	int i = 0;

	while (i < KB_TAG_COUNT && strcmp(path, tags[i]) != 0)
		i++;
	return i;
}

#endif
