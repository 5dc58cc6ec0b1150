# These suites join `make test-unit`. They run the sampler, and whole recordings, on a fake JVM.
UNIT_AGENT_SOURCES += $(addprefix agent/,feed.c feeds.c health.c history.c hold.c holds.c home.c ledger.c mailbox.c \
	mailbox.sig.c recording.c roster.c sampler.c sightings.c stack_table.c survey.c surveyor.c ticker.c track.c turn.c \
	shortfalls.c track_spans.c)

# For still_time.c.
UNIT_WRAPPED += clock_gettime nanosleep thread_start pthread_join ticker_free
