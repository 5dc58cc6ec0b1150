# `make workloads` compiles the Java programs that the tests, the demo and the benchmark profile.
# They are Java 8 classes, so that one build runs on every supported JDK. JAVA_HOME must be 11 or later.

TEST_JDK ?= $(JAVA_HOME)
JAR_FOLDER ?= /usr/share/java
SERVER_JARS := tomcat10-embed-core HikariCP h2 slf4j-api slf4j-nop servlet-api jetty9-server jetty9-http jetty9-io \
	jetty9-util jetty9-servlet jetty9-security \
	jetty9-http2-server jetty9-http2-common jetty9-http2-hpack netty-common netty-buffer netty-transport jctools-core zookeeper zookeeper-jute activemq-broker \
	activemq-client activemq-kahadb-store activemq-protobuf activemq-openwire-legacy hawtbuf geronimo-jms_1.1_spec \
	geronimo-j2ee-management-1.1-spec jboss-threads jboss-logging wildfly-common quartz2 commons-dbcp2 commons-pool2 commons-logging
SERVER_CLASS_PATH := $(subst $() ,:,$(SERVER_JARS:%=$(JAR_FOLDER)/%.jar))
JAVAC_FLAGS := -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -encoding UTF-8 -Xlint:all,-options -Werror

WORKLOAD_SOURCES := $(shell find java-test -name '*.java' -not -path 'java-test/servers/*' -not -path 'java-test/jdk21/*')

.PHONY: workloads workloads-servers workloads-jdk21
workloads: build/java-test/compiled
workloads-servers: build/java-test-servers/compiled
workloads-jdk21: build/java-test-jdk21/compiled

build/java-test/compiled: $(WORKLOAD_SOURCES)
	@mkdir -p $(@D)
	$(JAVA_HOME)/bin/javac --release 8 $(JAVAC_FLAGS) -d $(@D) $^
	@touch $@

# Tomcat 10 and H2 run on JDK 11 or later. The jars name optional jars and annotations that need not be installed.
build/java-test-servers/compiled: $(wildcard java-test/servers/*.java java-test/servers/*/*.java) build/java-test/compiled
	@mkdir -p $(@D)
	$(JAVA_HOME)/bin/javac --release 8 $(JAVAC_FLAGS) -Xlint:-path,-classfile \
		-cp build/java-test:$(SERVER_CLASS_PATH) -d $(@D) $(filter %.java,$^)
	@touch $@

# For scripts/bench.sh.
.PHONY: print-server-class-path
print-server-class-path: workloads-servers
	@echo $(CURDIR)/build/java-test:$(CURDIR)/build/java-test-servers:$(SERVER_CLASS_PATH)

# TEST_JDK must be 21 or later.
build/java-test-jdk21/compiled: $(wildcard java-test/jdk21/*.java) build/java-test/compiled
	@mkdir -p $(@D)
	$(TEST_JDK)/bin/javac --release 21 $(JAVAC_FLAGS) -cp build/java-test -d $(@D) $(filter %.java,$^)
	@touch $@
