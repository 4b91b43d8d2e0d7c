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

# Whether $command is one of those in Java, which read their own options.
is_cli() { [[ $command =~ ^(compile|run|convert|ops|devices|completion|doctor|conformance)$ ]]; }

# read_command KNOWN WORD...: sets $command, and turns its options into settings.
read_command() {
  local word option port
  known=$1 command=${2-help}
  is_cli && return
  shift $(($# > 1 ? 2 : 1))
  for word in "$command" "$@"; do
    case $word in help | -h | --help) usage && exit ;; esac
  done
  [[ " $known " == *" $command "* ]] || misuse "unknown command '$command'"
  if [[ $command == sdk ]]; then
    [[ $# == 1 && $1 && $1 != -* ]] || misuse "sdk takes one directory"
    return
  fi
  while (($#)); do
    [[ "$command $1" =~ ^(bundle --unpacked|fuzz programs|test --quick)$ ]] && shift && continue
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
  exec "$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=0.05 -XX:-UsePerfData '-Xlog:aot*=off,cds*=off' \
    -Dkiln.root="$root" -cp "$client_jar" "$@"
}

# The JVM's ahead-of-time cache of the command line's classes, which scripts/make-archives writes.
client_archive=${client_jar%.jar}.aot

has_client_archive() { [[ $client_archive -nt $client_jar ]]; }

cli() {
  local terminal=false archive=()
  [[ -t 2 && ${TERM-} != dumb ]] && terminal=true
  # Java reads arguments and file names in the locale's encoding, which for none is ASCII.
  [[ ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} =~ ^(C|POSIX)$ ]] && export LC_ALL=C.UTF-8
  case $command in
    # These compute large products in Java, for which the second JIT tier pays. They follow plans with the worker's classes.
    doctor | conformance)
      client -XX:MaxRAMPercentage=50 -XX:TieredStopAtLevel=4 -XX:CompileThresholdScaling=1 \
        -cp "$client_jar:$KILN_WORKER_JAR" "dev.kiln.doctor.${command^}" "${@:2}"
      ;;
  esac
  export KILN_PTXAS=${KILN_PTXAS-$(command -v ptxas || true)}
  has_client_archive && archive=("-XX:AOTCache=$client_archive")
  # A command ends before much compiling would pay.
  client "${archive[@]}" -XX:CompileThresholdScaling=1 -XX:+UnlockDiagnosticVMOptions -XX:-AOTReplayTraining -XX:MaxRAMPercentage=75 \
    -Dkiln.terminal=$terminal -Dkiln.commands="$known doctor conformance help" dev.kiln.cli.Main "$@"
}

demo() {
  say "starting a server"
  client dev.kiln.testing.RunDemo
}

bench() { client dev.kiln.bench.Bench; }
