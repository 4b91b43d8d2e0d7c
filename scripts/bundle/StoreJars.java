import module java.base;

/**
 * Rewrites every jar under a directory without compression, so that xz can compress them together,
 * and leaves out the entries that match a pattern. Arguments: the directory and the pattern.
 */
void main(String[] args) throws IOException {
    Predicate<String> unwanted = Pattern.compile(args[1]).asMatchPredicate();
    try (Stream<Path> files = Files.walk(Path.of(args[0]))) {
        for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).toList()) {
            store(jar, unwanted);
        }
    }
}

void store(Path jar, Predicate<String> unwanted) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (ZipFile in = new ZipFile(jar.toFile());
            ZipOutputStream out = new ZipOutputStream(stored)) {
        for (ZipEntry entry : Collections.list(in.entries())) {
            if (!unwanted.test(entry.getName())) {
                ZipEntry copy = new ZipEntry(entry.getName());
                copy.setMethod(ZipEntry.STORED);
                copy.setSize(entry.getSize());
                copy.setCrc(entry.getCrc());
                copy.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
                out.putNextEntry(copy);
                in.getInputStream(entry).transferTo(out);
            }
        }
    }
    Files.write(jar, stored.toByteArray());
}
