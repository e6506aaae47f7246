# Run as a script: turns the text file INPUT into OUTPUT, a C file that defines the string NAME.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${hex}")
file(WRITE ${OUTPUT} "const char ${NAME}[] = {\n${bytes}0};\n")
