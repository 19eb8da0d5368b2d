/* The files and folders below a bundle's data/. kbundle(5) says what each holds. */
#ifndef KB_MODEL_PATHS_H
#define KB_MODEL_PATHS_H

#define KB_DESCRIPTION "bundle.json"
#define KB_RECORD "record.json"
#define KB_SAMPLES "samples.json"
#define KB_TABLE "results.csv"

#define KB_README "data/README.txt"
#define KB_INDEX "data/index.txt"
#define KB_COMMANDS "data/build/commands.txt"
#define KB_SOURCES "data/sources/"
#define KB_GIT_OBJECTS "data/git/"
#define KB_SUBJECT "data/subject/"
#define KB_CODE "data/build/code/"
#define KB_TRITON "data/build/triton/"
#define KB_ARTIFACTS "data/artifacts/"
#define KB_METADATA_STORE "data/metadata/"
#define KB_FILE_STORE "data/files/"

/* Where a run's code finds its sources, build folder and harness, on every machine. */
#define KB_SANDBOX_ROOT "/kbundle"

/* The folders of data/sources/ that kbundle names itself. */
#define KB_MAIN_REPOSITORY "main"
#define KB_CANDIDATE_REPOSITORY "candidate"

#endif
