<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-examples</artifactId>
  <description>Sample programs as Java, MLIR text and JSON, and the demo.</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-sdk</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <!-- In the jar, so that the conformance suite finds them on a node with no checkout. -->
      <resource>
        <directory>programs</directory>
        <targetPath>dev/kiln/examples</targetPath>
      </resource>
    </resources>
  </build>
</project>
