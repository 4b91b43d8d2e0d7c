package dev.kiln.engine.workspace;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.pool.SharedDirectory;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.v1.Loan;
import dev.kiln.protocol.v1.Step;
import dev.kiln.protocol.v1.StepAnswers;
import dev.kiln.v1.BorrowCommand;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Which workspaces have lent what to which. A lender keeps the memory while anyone has borrowed it, and takes its borrowers with it if it ends. */
final class Loans {
    /** No caller can reach another's loans, whatever its executor says. */
    private record Key(Caller caller, String name) {}

    private static final class Entry {
        final Workspace lender;
        final SharedDirectory directory;
        final Loan loan;

        /** Once for each time that it has borrowed. */
        final List<Workspace> borrowers = new ArrayList<>();

        boolean withdrawn;

        Entry(Workspace lender, SharedDirectory directory, Loan loan) {
            this.lender = lender;
            this.directory = directory;
            this.loan = loan;
        }
    }

    private final Map<Key, Entry> entries = new HashMap<>();
    private final ListMultimap<Workspace, String> ended = ArrayListMultimap.create();

    /** Takes in what an executor tells with its answers. */
    synchronized void hear(Workspace workspace, SharedDirectory directory, StepAnswers news) {
        news.getOfferedList()
                .forEach(loan -> entries.putIfAbsent(
                        new Key(workspace.caller(), loan.getName()), new Entry(workspace, directory, loan)));
        news.getWithdrawnList()
                .forEach(name -> change(
                        new Key(workspace.caller(), name), entry -> entry.withdrawn |= entry.lender.equals(workspace)));
        news.getReturnedList()
                .forEach(name -> change(new Key(workspace.caller(), name), entry -> entry.borrowers.remove(workspace)));
    }

    private void change(Key key, Consumer<Entry> change) {
        Entry entry = entries.get(key);
        if (entry != null) {
            change.accept(entry);
            if (entry.withdrawn && entry.borrowers.isEmpty()) {
                entries.remove(key);
                ended.put(entry.lender, key.name);
            }
        }
    }

    /** The borrower's step. */
    synchronized Step.Builder borrow(Workspace borrower, SharedDirectory directory, BorrowCommand command) {
        Entry entry = entries.get(new Key(borrower.caller(), command.getLoan()));
        var missing = new Failure(
                Reason.BUFFER_NOT_FOUND,
                "borrow.loan: the caller has no such loan on this server; its buffer may have been freed");
        if (entry == null || entry.withdrawn) {
            throw missing;
        }
        if (entry.lender.equals(borrower)) {
            throw new Failure(Reason.INVALID_REQUEST, "borrow.loan: this workspace is the lender");
        }
        Step.Builder step = Step.newBuilder().setBorrow(entry.loan);
        step.getBorrowBuilder().getBufferBuilder().setBuffer(command.getBuffer());
        try {
            step.setFile(entry.loan.hasFile() ? directory.link(entry.directory, entry.loan.getFile()) : "");
        } catch (IOException _) {
            // The lender has just died.
            throw missing;
        }
        entry.borrowers.add(borrower);
        return step;
    }

    /** The loans whose memory this lender need keep no longer, each given once. */
    synchronized List<String> takeEnded(Workspace lender) {
        return ended.removeAll(lender);
    }

    /** Forgets a workspace that is ending, and gives those that have borrowed from it. */
    synchronized Set<Workspace> leave(Workspace workspace) {
        Set<Workspace> bereft = new HashSet<>();
        for (Key key : List.copyOf(entries.keySet())) {
            change(key, entry -> {
                entry.borrowers.removeIf(workspace::equals);
                if (entry.lender.equals(workspace)) {
                    bereft.addAll(entry.borrowers);
                    entry.borrowers.clear();
                    entry.withdrawn = true;
                }
            });
        }
        ended.removeAll(workspace);
        return bereft;
    }
}
