# Where a bundle has Kiln's parts.
server_jar=$root/server/quarkus-run.jar
client_jar=$root/client/kiln-integration-tests.jar
export JAVA_HOME=$root/java
export KILN_WORKER_JAR=$root/worker/kiln-worker.jar
export KILN_MLIR_LIBRARY=$root/lib/libkiln-mlir.so
export KILN_LIBDEVICE=${KILN_LIBDEVICE:-$root/lib/libdevice.10.bc}
