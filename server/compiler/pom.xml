<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-server-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-compiler</artifactId>
  <description>Program in, PTX or an executable out.</description>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-catalog</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-mlir</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
