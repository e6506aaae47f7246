# Gives the inner names of ARCHIVE a prefix, so that none can clash with a name of the program's.
execute_process(COMMAND ${NM} --defined-only --extern-only --format=posix ${ARCHIVE}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[a-z][a-z0-9_]* " names "${listing}")
list(TRANSFORM names STRIP)
list(FILTER names EXCLUDE REGEX "^perfregion_")
list(TRANSFORM names REPLACE ".+" "--redefine-sym=\\0=perfregion.\\0")
execute_process(COMMAND ${OBJCOPY} ${names} ${ARCHIVE} COMMAND_ERROR_IS_FATAL ANY)
