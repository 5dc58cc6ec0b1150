build/libwallprof-fallback.so: $(filter-out %/jdk_table.o,$(OBJECTS)) build/obj/tests/walker/no_known_jdk.o
	$(LINK_AGENT)
