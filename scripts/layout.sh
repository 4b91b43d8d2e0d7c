# Where Maven leaves Kiln's parts. A bundle has its own version of this file.
server_jar=$root/server/app/target/quarkus-app/quarkus-run.jar
client_jar=$root/integration-tests/target/kiln-integration-tests.jar
export KILN_WORKER_JAR=$root/server/worker/target/kiln-worker.jar
export KILN_MLIR_LIBRARY=$root/server/mlir/target/native/libkiln-mlir.so
