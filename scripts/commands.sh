# The commands that a source tree and a bundle share. The caller sets $root and defines usage.
source "$root/scripts/layout.sh"

say() { printf 'kiln: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

misuse() {
  say "$@"
  usage >&2
  exit 2
}

# read_command KNOWN WORD...: sets $command, and turns its options into settings.
read_command() {
  local known=$1 word option port
  command=${2-help}
  shift $(($# > 1 ? 2 : 1))
  for word in "$command" "$@"; do
    case $word in help | -h | --help) usage && exit ;; esac
  done
  [[ " $known " == *" $command "* ]] || misuse "unknown command '$command'"
  while (($#)); do
    option=${1%%=*}
    [[ $command == serve && $option =~ ^--(http|grpc)-port$ ]] || misuse "$command does not take '$1'"
    if [[ $1 == *=* ]]; then port=${1#*=}; else shift && port=${1-}; fi
    [[ $port =~ ^(0|[1-9][0-9]{0,4})$ ]] && ((port < 65536)) ||
      misuse "$option takes a port from 0 to 65535, not '$port'"
    if [[ $option == --http-port ]]; then export KILN_HTTP_PORT=$port; else export KILN_GRPC_PORT=$port; fi
    shift
  done
}

serve() { exec "$root/scripts/serve"; }

client() {
  "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=0.05 \
    -Dkiln.root="$root" -cp "$client_jar" "$@"
}

demo() {
  say "starting a server"
  client dev.kiln.testing.RunDemo
}

bench() { client dev.kiln.bench.Bench; }

conformance() { client dev.kiln.testing.RunConformance; }
