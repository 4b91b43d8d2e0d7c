package dev.kiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code kiln} command, as far as it is a client. The launcher has the commands that build and serve. */
@Command(name = "kiln", description = "Compiles MLIR to PTX, and runs it.")
public final class Main {
    private static final List<Class<?>> COMMANDS =
            List.of(Compile.class, Run.class, Convert.class, Ops.class, Devices.class);

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            order = 99,
            description = "Show this.")
    boolean help;

    private Main() {}

    /** Exits with one of {@link Exit}'s codes. */
    public static void main(String[] args) {
        // Programs are UTF-8 whatever the locale, and Java 17 would follow the locale.
        System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), false, UTF_8));
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
        // Picocli would load each of these classes, in case an option has its type.
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        System.exit(execute(args));
    }

    /** Reading the options of every command takes as long as a small compile, so only those of the one that is named are read. */
    static int execute(String... args) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> args.length > 0
                        && command.getAnnotation(Command.class).name().equals(args[0]))
                .toList();
        return commandLine(named.isEmpty() ? COMMANDS : named).execute(args);
    }

    private static CommandLine commandLine(List<Class<?>> commands) {
        var line = new CommandLine(new Main());
        commands.forEach(line::addSubcommand);
        return line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpAutoWidth(true)
                .setParameterExceptionHandler((mistake, args) -> misuse(mistake));
    }

    private static int misuse(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        command.getErr().println("kiln: " + mistake.getMessage());
        UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
        command.getErr().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return Exit.USAGE.code;
    }

    @Command(description = "Print a completion script for bash or zsh: source <(kiln completion)")
    void completion() {
        CommandLine all = commandLine(COMMANDS);
        for (String command : System.getProperty("kiln.commands", "help").split(" ", -1)) {
            if (!all.getSubcommands().containsKey(command)) {
                all.addSubcommand(command, CommandSpec.create());
            }
        }
        System.out.print(AutoComplete.bash("kiln", all));
        System.out.flush();
    }
}
