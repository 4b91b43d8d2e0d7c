package dev.kiln.cli;

import dev.kiln.v1.AttributeInfo;
import dev.kiln.v1.FieldInfo;
import dev.kiln.v1.GetOpResponse;
import dev.kiln.v1.ListOpsResponse;
import dev.kiln.v1.OpInfo;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "ops", description = "List ops, or show one's fields and documentation.")
final class Ops extends ClientCommand {
    @Parameters(
            paramLabel = "QUERY",
            arity = "0..1",
            description = "An op (gpu.thread_id), a dialect (gpu), or a word to look for in names and summaries.")
    String query = "";

    @Override
    void execute() throws IOException {
        List<OpInfo> all = server.compiler().listOps("");
        if (all.stream().anyMatch(op -> op.getName().equals(query))) {
            show(server.compiler().getOp(query));
            return;
        }
        List<OpInfo> found =
                all.stream().filter(op -> op.getName().startsWith(query + ".")).toList();
        if (found.isEmpty()) {
            Pattern word = Pattern.compile(query, Pattern.LITERAL | Pattern.CASE_INSENSITIVE);
            found = all.stream()
                    .filter(op ->
                            word.matcher(op.getName() + " " + op.getSummary()).find())
                    .toList();
        }
        if (found.isEmpty()) {
            throw new Problem("no op has '" + query + "' in its name or summary");
        }
        if (json) {
            print(ListOpsResponse.newBuilder().addAllOps(found).build());
        } else {
            Table.print(
                    "",
                    found.stream()
                            .map(op -> List.of(op.getName(), op.getSummary()))
                            .toList());
        }
    }

    private void show(OpInfo op) {
        if (json) {
            print(GetOpResponse.newBuilder().setOp(op).build());
            return;
        }
        System.out.println(op.getName()
                + (op.getSummary().isBlank() ? "" : ": " + op.getSummary().strip()));
        section("Operands", op.getOperandsList().stream().map(Ops::row).toList());
        section("Attributes", op.getAttributesList().stream().map(Ops::row).toList());
        section("Results", op.getResultsList().stream().map(Ops::row).toList());
        section("Regions", op.getRegionsList().stream().map(Ops::row).toList());
        section("Successors", op.getSuccessorsList().stream().map(Ops::row).toList());
        System.out.println("\n" + op.getDescription().strip());
    }

    private static void section(String title, List<List<String>> rows) {
        if (!rows.isEmpty()) {
            System.out.println("\n" + title + ":");
            Table.print("  ", rows);
        }
    }

    private static List<String> row(FieldInfo field) {
        return List.of(
                field.getName(),
                field.getArity().name().replace("ARITY_", "").toLowerCase(Locale.ROOT),
                field.getSummary());
    }

    private static List<String> row(AttributeInfo attribute) {
        return List.of(
                attribute.getName(),
                attribute.getRequired() ? "one" : "optional",
                attribute.getEnumCasesCount() > 0
                        ? String.join(", ", attribute.getEnumCasesList())
                        : attribute.getSummary());
    }
}
