perfregion_sources(runtime *.c)
