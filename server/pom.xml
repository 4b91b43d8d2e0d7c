<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-server-parent</artifactId>
  <description>The server and its child processes.</description>
  <packaging>pom</packaging>

  <modules>
    <module>mlir</module>
    <module>ops-generator</module>
    <module>compiler</module>
    <module>runtime</module>
    <module>protocol</module>
    <module>worker</module>
    <module>engine</module>
    <module>app</module>
  </modules>
</project>
