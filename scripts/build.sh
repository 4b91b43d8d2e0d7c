# Runs Maven, and remembers which sources it last built.
stamp=$root/.kiln/built

# Changes whenever a file that goes into the build is added, removed or touched, or the tree is moved.
fingerprint() {
  {
    echo "$JAVA_HOME $KILN_LLVM_HOME"
    find "$root" -mindepth 1 \( -name target -o -name .git -o -name .kiln \) -prune -o -type f \
      \( -name pom.xml -o -path '*/src/main/*' -o -path '*/examples/programs/*' -o -path '*/.mvn/*' \) -printf '%p %s %T@\n' | sort
  } | sha256sum
}

is_built() {
  [[ -f $server_jar && -f $client_jar && -f $KILN_WORKER_JAR && -f $KILN_MLIR_LIBRARY &&
    -f $stamp && $(<"$stamp") == "$(fingerprint)" ]]
}

maven() {
  local sources
  sources=$(fingerprint)
  rm -f "$stamp"
  (cd "$root" && "$KILN_MAVEN" --batch-mode --no-transfer-progress -Dstyle.color=never "$@") || return
  echo "$sources" >"$stamp"
}

# Two launchers in one tree take turns.
locked() {
  mkdir -p "$root/.kiln"
  (
    flock --nonblock 9 || { say "waiting for another build in this tree" && flock 9; }
    "$@"
  ) 9>"$root/.kiln/lock"
}

# package [MAVEN_ARGUMENT...]: $goal may name a later phase.
package() {
  say "building; the first time takes a few minutes (log: $root/.kiln/build.log)"
  maven -Dmaven.test.skip "${goal:-package}" "$@" >"$root/.kiln/build.log" 2>&1 && return
  tail -n 40 "$root/.kiln/build.log" >&2
  die "the build failed"
}

package_if_changed() { is_built || package; }

build() { is_built || locked package_if_changed; }

# Also lists the libraries' licences, in target/jars.txt.
build_with_licences() {
  locked package org.codehaus.mojo:license-maven-plugin:2.7.0:aggregate-add-third-party \
    -Dlicense.outputDirectory="$root/target" -Dlicense.thirdPartyFilename=jars.txt \
    -Dlicense.excludedScopes=test,provided -Dlicense.excludedGroups=dev.kiln
}

# The benchmark of queries is among the SDK's tests, since Arrow and DuckDB would not fit the bundle.
build_with_tests() { locked package -Dmaven.test.skip=false -Pall-dialects -DskipTests; }

bench_queries() {
  local built=$root/client-sdk/tests/target
  "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    --add-opens=java.base/java.nio=ALL-UNNAMED -Dkiln.root="$root" \
    -cp "$built/test-classes:$(<"$built/classpath")" dev.kiln.sdk.served.QueryBench
}

# Maven decodes a URL's escapes.
file_url() { echo "file:${1//%/%25}"; }

# publish DIRECTORY: other artifacts that it holds stay.
publish() {
  local directory
  mkdir -p "$1" && [[ -w $1 ]] || die "cannot write to '$1'"
  directory=$(realpath "$1")
  goal=verify locked package -Dmaven.test.skip=false -Pall-dialects -DskipTests -Dkiln.publish="$(file_url "$directory")"
  say "the repository's URL is $(file_url "$directory"); docs/sdk.md says which artifact to take"
}

build_and_test() {
  say "building, checking and testing"
  rm -rf "$root/target/repository"
  # The generated classes' Javadoc would take another minute.
  locked maven --threads 2 -Pchecks -Dkiln.publish="$(file_url "$root/target/repository")" \
    '-Dkiln.unlisted=dev.kiln.v1:dev.kiln.sdk.dialect.*' verify
}

build_and_test_quickly() {
  say "building, and running the quick tests"
  locked maven --threads 2 '-Pquick,!all-dialects' spotless:check verify
}
