# Copies the parts of a built tree that both the bundle and kiln-embedded hold.

# copy_jar JAR DIRECTORY: with the libraries that it names, since its lib/ may also hold those of older builds.
copy_jar() {
  local library
  mkdir -p "$2/lib"
  cp "$1" "$2"
  (cd "$2" && "$JAVA_HOME/bin/jar" --extract --file "$1" META-INF/MANIFEST.MF)
  for library in $(sed -z 's/\r\n //g' "$2/META-INF/MANIFEST.MF" | grep -o 'lib/[^ ]*\.jar'); do
    cp "$(dirname "$1")/$library" "$2/lib"
  done
  rm -r "$2/META-INF"
}

copy_worker() {
  copy_jar "$KILN_WORKER_JAR" "$1"
  cp "$(dirname "$KILN_WORKER_JAR")"/lib/*.so "$1/lib"
}

copy_llvm_licence() {
  local home=${KILN_LLVM_HOME:-/usr/lib/llvm-22} licence
  for licence in "$home/LICENSE.TXT" /usr/share/doc/llvm-22-dev/copyright; do
    [[ -f $licence ]] && cp "$licence" "$1" && return
  done
  die "LLVM's licence is missing; put it at $home/LICENSE.TXT"
}
