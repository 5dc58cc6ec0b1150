# `make workloads` compiles the Java programs that the tests, the demo and the benchmark profile.
# They are Java 8 classes, so that one build runs on every supported JDK. JAVA_HOME must be 11 or later.

TEST_JDK ?= $(JAVA_HOME)
TOMCAT_JAR ?= /usr/share/java/tomcat10-embed-core.jar
JAVAC_FLAGS := -encoding UTF-8 -Xlint:all,-options -Werror

WORKLOAD_SOURCES := $(shell find java-test -name '*.java' -not -path 'java-test/tomcat/*' -not -path 'java-test/jdk21/*')

.PHONY: workloads workloads-tomcat workloads-jdk21
workloads: build/java-test/compiled
workloads-tomcat: build/java-test-tomcat/compiled
workloads-jdk21: build/java-test-jdk21/compiled

build/java-test/compiled: $(WORKLOAD_SOURCES)
	@mkdir -p $(@D)
	$(JAVA_HOME)/bin/javac --release 8 $(JAVAC_FLAGS) -d $(@D) $^
	@touch $@

# Tomcat 10 runs on JDK 11 or later. Its jar names optional jars and annotations that need not be installed.
build/java-test-tomcat/compiled: $(wildcard java-test/tomcat/*.java) build/java-test/compiled
	@mkdir -p $(@D)
	$(JAVA_HOME)/bin/javac --release 11 $(JAVAC_FLAGS) -Xlint:-path,-classfile \
		-cp build/java-test:$(TOMCAT_JAR) -d $(@D) $(filter %.java,$^)
	@touch $@

# TEST_JDK must be 21 or later.
build/java-test-jdk21/compiled: $(wildcard java-test/jdk21/*.java) build/java-test/compiled
	@mkdir -p $(@D)
	$(TEST_JDK)/bin/javac --release 21 $(JAVAC_FLAGS) -cp build/java-test -d $(@D) $(filter %.java,$^)
	@touch $@
