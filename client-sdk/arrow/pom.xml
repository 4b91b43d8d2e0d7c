<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-sdk-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-sdk-arrow</artifactId>
  <description>Apache Arrow's vectors as a workspace's buffers, and as columns of a program.</description>

  <properties>
    <kiln.module>dev.kiln.sdk.arrow</kiln.module>
    <kiln.unpublished>false</kiln.unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-sdk</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-vector</artifactId>
      <version>${arrow.version}</version>
    </dependency>
  </dependencies>
</project>
